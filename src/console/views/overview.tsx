import { Fragment, type ReactNode } from 'react';
import type { Cause, Evidence, ObjectRef } from '../../health/report.ts';
import { anchorOf } from '../picture/anchor.ts';
import type { OperatorRow, Picture, Tally } from '../picture/picture.ts';
import { refText } from '../report/words.ts';
import type { ViewName } from './catalogue.ts';
import { Panel, Section, Status } from './parts.tsx';
import * as pf from './patternfly.ts';
import { useHref } from './place.ts';

/** By kind and name, the view in which an object has a row. */
type Rows = ReadonlyMap<string, ViewName>;

function rowsOf({ machines, operators, upgrade }: Picture): Rows {
  return new Map<string, ViewName>([
    ...machines.map(({ name }) => [`Machine ${name}`, 'machines'] as const),
    ...machines.map(({ name, nodeName = name }) => [`Node ${nodeName}`, 'machines'] as const),
    ...operators.map(({ name }) => [`ClusterOperator ${name}`, 'operators'] as const),
    ...upgrade.pools.map(({ name }) => [`MachineConfigPool ${name}`, 'upgrade'] as const),
  ]);
}

/** A long list shows its start, and the rest on request. */
function Folded({ items, open }: { items: readonly ReactNode[]; open: number }): ReactNode {
  if (items.length <= open + 1) return items;
  return (
    <>
      {items.slice(0, open)}
      <details>
        <summary>{items.length - open} more</summary>
        {items.slice(open)}
      </details>
    </>
  );
}

function Objects({ refs, rows }: { refs: readonly ObjectRef[]; rows: Rows }): ReactNode {
  const href = useHref();
  const items = refs.map((ref) => {
    const view = rows.get(`${ref.kind} ${ref.name}`);
    return view ? (
      <a key={refText(ref)} className="object" href={href(view, { filter: ref.name })}>
        {ref.kind} {ref.name}
      </a>
    ) : (
      <span key={refText(ref)} className="object">
        {refText(ref)}
      </span>
    );
  });
  return <Folded items={items} open={8} />;
}

function Quotes({ evidence }: { evidence: readonly Evidence[] }): ReactNode {
  const items = evidence.map(({ source, text }, index) => (
    <figure key={index} className="quote">
      <figcaption>{source}</figcaption>
      <pre>{text}</pre>
    </figure>
  ));
  return <Folded items={items} open={2} />;
}

function CauseCard({ cause, rows }: { cause: Cause; rows: Rows }): ReactNode {
  const { code, message, remedy, objects, symptoms, evidence } = cause;
  const facts = {
    Remedy: remedy,
    Objects: objects.length > 0 && <Objects refs={objects} rows={rows} />,
    Symptoms: symptoms.length > 0 && <Objects refs={symptoms} rows={rows} />,
    Evidence: evidence.length > 0 && <Quotes evidence={evidence} />,
  };
  return (
    <Panel id={anchorOf(cause)} className="cause">
      <h3>{code}</h3>
      <p className="lead">{message}</p>
      <dl className="facts">
        {Object.entries(facts)
          .filter(([, value]) => value)
          .map(([term, value]) => (
            <Fragment key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </Fragment>
          ))}
      </dl>
    </Panel>
  );
}

function Causes({ title, causes, rows }: { title: string; causes: readonly Cause[]; rows: Rows }): ReactNode {
  return (
    causes.length > 0 && (
      <Section title={title}>
        {causes.map((cause, index) => (
          <CauseCard key={index} cause={cause} rows={rows} />
        ))}
      </Section>
    )
  );
}

function operatorTally(operators: readonly OperatorRow[]): Tally[] {
  const [worst] = operators;
  const well = operators.filter(({ tone }) => tone === 'good').length;
  return worst ? [{ title: 'Operators', tone: worst.tone, text: `${well} of ${operators.length} healthy` }] : [];
}

/** There is a tile only for what the input shows. */
function Tiles({ headcounts, operators, upgrade }: Picture): ReactNode {
  const href = useHref();
  const tiles = [
    ...headcounts.map((tally) => ['machines', tally] as const),
    ...operatorTally(operators).map((tally) => ['operators', tally] as const),
    ...(upgrade.target ? [['upgrade', { title: 'Version', ...upgrade.state }] as const] : []),
  ];
  return (
    tiles.length > 0 && (
      <div className="tiles">
        {tiles.map(([view, { title, ...mark }]) => (
          <pf.Card key={title} isCompact>
            <a href={href(view)}>
              <span className="subtle">{title}</span> <Status {...mark} />
            </a>
          </pf.Card>
        ))}
      </div>
    )
  );
}

export function Overview(picture: Picture): ReactNode {
  const { report } = picture;
  const rows = rowsOf(picture);
  return (
    <>
      <Tiles {...picture} />
      <Causes title={report.verdict === 'progressing' ? 'Waiting for' : 'Causes'} causes={report.causes} rows={rows} />
      <Causes title="Notes" causes={report.notes} rows={rows} />
      {report.unchecked.length > 0 && (
        <Section title="Not checked">
          <Panel>
            <ul className="bullets">
              {report.unchecked.map((what, index) => (
                <li key={index}>{what}</li>
              ))}
            </ul>
          </Panel>
        </Section>
      )}
    </>
  );
}
