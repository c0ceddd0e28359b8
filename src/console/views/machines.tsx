import type { ReactNode } from 'react';
import type { MachineRow, Picture, Stage } from '../picture/picture.ts';
import { Nothing, Panel, Section, Status, ToCause } from './parts.tsx';
import { Table, useFilter } from './table.tsx';

function step(stage: Stage): (row: MachineRow) => ReactNode {
  return ({ way, stoppedAt }) => (
    <span className={`step ${way[stage].tone}`} aria-current={stoppedAt === stage ? 'step' : undefined}>
      <Status {...way[stage]} />
    </span>
  );
}

const COLUMNS = {
  Name: ({ name, role, nodeName }: MachineRow): ReactNode => (
    <>
      {name} <small>{[role, nodeName !== name && nodeName].filter(Boolean).join(' · ')}</small>
    </>
  ),
  Host: step('host'),
  Machine: step('machine'),
  Certificate: step('certificate'),
  Node: step('node'),
  Cause: ({ cause }: MachineRow): ReactNode => cause && <ToCause cause={cause} />,
};

export function Machines({ machines }: Picture): ReactNode {
  const [matches, field] = useFilter('Filter by name, role or state');
  const rows = machines.filter(({ name, nodeName, role, way }) =>
    matches(name, nodeName, role, ...Object.values(way).map(({ text }) => text)),
  );
  return (
    <Section title="Machines" tools={machines.length > 0 && field}>
      {machines.length > 0 ? (
        <Panel>
          <Table
            label="Machines"
            className="ways"
            rows={rows}
            columns={COLUMNS}
            keyOf={(row) => `${row.role} ${row.name} ${row.way.machine.text}`}
          />
        </Panel>
      ) : (
        <Nothing title="No machines are shown">
          They come from: <code>oc get machines,nodes,csr -A -o yaml</code>
        </Nothing>
      )}
    </Section>
  );
}
