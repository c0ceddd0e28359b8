import type { ReactNode } from 'react';
import type { OperatorRow, Picture } from '../picture/picture.ts';
import { Nothing, Panel, Section, Status, Time, ToCause } from './parts.tsx';
import { byName, Table, useFilter } from './table.tsx';

function Conditions({ message, conditions }: OperatorRow): ReactNode {
  return (
    <div>
      {message && <p>{message}</p>}
      <details>
        <summary>Conditions</summary>
        {conditions.map(({ type, status, reason, message }) => (
          <figure key={type} className="quote">
            <figcaption>
              {type}={status} {reason && `(${reason})`}
            </figcaption>
            {message && <pre>{message}</pre>}
          </figure>
        ))}
      </details>
    </div>
  );
}

const COLUMNS = {
  Name: byName,
  State: ({ tone, state, cause }: OperatorRow): ReactNode => (
    <div>
      <Status tone={tone} text={state} />
      <small>
        <ToCause cause={cause} />
      </small>
    </div>
  ),
  Version: ({ version }: OperatorRow): ReactNode => version,
  Since: ({ since }: OperatorRow): ReactNode => since && <Time at={since} />,
  Message: (row: OperatorRow): ReactNode => <Conditions {...row} />,
};

export function Operators({ operators }: Picture): ReactNode {
  const [matches, field] = useFilter('Filter by name or state');
  const rows = operators.filter(({ name, state, version }) => matches(name, state, version));
  return (
    <Section title="Operators" tools={operators.length > 0 && field}>
      {operators.length > 0 ? (
        <Panel>
          <Table label="Operators" className="wordy" rows={rows} columns={COLUMNS} keyOf={byName} />
        </Panel>
      ) : (
        <Nothing title="No operators are shown">
          They come from: <code>oc get clusteroperators -o yaml</code>
        </Nothing>
      )}
    </Section>
  );
}
