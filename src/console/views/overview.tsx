import { Fragment, type ReactNode } from 'react';
import type { Cause, Evidence, ObjectRef } from '../../health/report.ts';
import { anchorOf } from '../picture/anchor.ts';
import type { OperatorRow, Picture, Tally } from '../picture/picture.ts';
import { refText } from '../report/words.ts';
import type { ViewName } from './catalogue.ts';
import { Panel, Section, Status } from './parts.tsx';
import * as pf from './patternfly.ts';
import { useHref } from './place.ts';

const VIEW_OF_KIND = new Map<string, ViewName>([
  ['Machine', 'machines'],
  ['Node', 'machines'],
  ['ClusterOperator', 'operators'],
  ['MachineConfigPool', 'upgrade'],
]);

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

function Objects({ refs }: { refs: readonly ObjectRef[] }): ReactNode {
  const href = useHref();
  const items = refs.map((ref) => {
    const view = VIEW_OF_KIND.get(ref.kind);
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

function CauseCard({ cause }: { cause: Cause }): ReactNode {
  const { code, message, remedy, objects, symptoms, evidence } = cause;
  const facts = {
    Remedy: remedy,
    Objects: objects.length > 0 && <Objects refs={objects} />,
    Symptoms: symptoms.length > 0 && <Objects refs={symptoms} />,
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

function Causes({ title, causes }: { title: string; causes: readonly Cause[] }): ReactNode {
  return (
    causes.length > 0 && (
      <Section title={title}>
        {causes.map((cause, index) => (
          <CauseCard key={index} cause={cause} />
        ))}
      </Section>
    )
  );
}

function operatorTally(operators: readonly OperatorRow[]): Tally {
  const [worst] = operators;
  const well = operators.filter(({ tone }) => tone === 'good').length;
  const text = worst ? `${well} of ${operators.length} healthy` : 'Not shown';
  return { title: 'Operators', tone: worst?.tone ?? 'idle', text };
}

export function Overview({ report, headcounts, operators, upgrade }: Picture): ReactNode {
  const href = useHref();
  const tiles: [ViewName, Tally][] = [
    ...headcounts.map((tally): [ViewName, Tally] => ['machines', tally]),
    ['operators', operatorTally(operators)],
    ['upgrade', { title: 'Version', ...upgrade.state }],
  ];
  return (
    <>
      <div className="tiles">
        {tiles.map(([view, { title, ...mark }]) => (
          <pf.Card key={title} isCompact>
            <a href={href(view)}>
              <span className="subtle">{title}</span> <Status {...mark} />
            </a>
          </pf.Card>
        ))}
      </div>
      <Causes title={report.verdict === 'progressing' ? 'Waiting for' : 'Causes'} causes={report.causes} />
      <Causes title="Notes" causes={report.notes} />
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
