import type { ReactNode } from 'react';
import { count } from '../../health/wording.ts';
import { percent } from '../../monitor/ci/impact.ts';
import type { RunResult } from '../../monitor/ci/search.ts';
import type { Bucket, Impact as Found } from '../picture/impact.ts';
import { Nothing, Panel, Section, Time, timeText } from './parts.tsx';
import * as pf from './patternfly.ts';
import { Table } from './table.tsx';
import { Axis } from './timeline/lanes.tsx';

type Job = Found['jobs'][number];

function RunMatches({ id, result, finished, matches }: RunResult): ReactNode {
  return (
    <div className="run">
      <p>
        #{id} · {result} · <Time at={finished} />
      </p>
      {matches.map(({ file, test, outcome, line, before, text, after }, index) => (
        <figure key={index} className="quote">
          <figcaption>{test === undefined ? `${file}:${line}` : `${file}, ${outcome}: ${test}`}</figcaption>
          <pre>
            {before.map((words) => `${words}\n`)}
            <mark>{text}</mark>
            {after.map((words) => `\n${words}`)}
          </pre>
        </figure>
      ))}
    </div>
  );
}

const JOB_COLUMNS = {
  Job: ({ job, line, matched, newest }: Job): ReactNode => (
    <>
      {job}
      <details>
        <summary>{newest.length < matched ? `The newest ${newest.length} matches` : 'Matches'}</summary>
        <p>{line}</p>
        {newest.map((run) => (
          <RunMatches key={run.id} {...run} />
        ))}
      </details>
    </>
  ),
  Runs: ({ runs }: Job): ReactNode => runs,
  Failed: ({ failed }: Job): ReactNode => failed,
  Matched: ({ matched }: Job): ReactNode => matched,
  Impact: ({ job, impact }: Job): ReactNode => (
    <pf.Progress aria-label={`Impact on ${job}`} value={impact} size="sm" measureLocation="outside" />
  ),
};

function OverTime({ buckets }: { buckets: readonly Bucket[] }): ReactNode {
  const most = Math.max(...buckets.map(({ runs }) => runs));
  const height = (runs: number): { height: string } => ({ height: `${(runs / most) * 100}%` });
  return (
    <Panel>
      <div>
        <small>{count(most, 'run')}</small>
        <div className="columns" role="group" aria-label="Matching runs over time">
          {buckets.map(({ from, runs, matched }) => {
            const text = `${timeText(from)}: ${matched} of ${count(runs, 'run')} match`;
            return (
              <div key={from} role="img" aria-label={text} title={text}>
                <i className="unmatched" style={height(runs - matched)} />
                <i className="matched" style={height(matched)} />
              </div>
            );
          })}
        </div>
        <Axis period={{ from: buckets[0]?.from ?? 0, to: buckets.at(-1)?.to ?? 1 }} />
      </div>
      <ul className="legend">
        <li className="key">
          <i className="matched" /> Runs that match
        </li>
        <li className="key">
          <i className="unmatched" /> Other runs
        </li>
      </ul>
    </Panel>
  );
}

export function Impact({ total, jobs, buckets, leftOut, truncated, problems, problemCount }: Found): ReactNode {
  const share = total.runs > 0 ? ` (${percent(total.matched, total.runs)}%)` : '';
  const remarks = [
    `${total.matched} of ${count(total.runs, 'run')} match${share}, in ${count(jobs.length, 'job')}.`,
    leftOut.byAge > 0 && `Left out by age: ${leftOut.byAge}.`,
    leftOut.unfinished > 0 && `Not finished: ${leftOut.unfinished}.`,
    truncated && 'Not all matching text is shown; the counts are complete.',
  ];
  return (
    <>
      <p className="lead" role="status">
        {remarks.filter(Boolean).join(' ')}
      </p>
      {problemCount > 0 && (
        <pf.Alert
          variant="warning"
          isInline
          component="p"
          title={`${count(problemCount, 'file')} could not be searched in full`}
        >
          {problems.map(({ file, message }, index) => (
            <p key={index}>
              {file}: {message}
            </p>
          ))}
        </pf.Alert>
      )}
      <Section title="Impact over time">
        {jobs.length > 0 ? (
          <OverTime buckets={buckets} />
        ) : (
          <Nothing title="No run matches">Try a longer time, or the build logs as well.</Nothing>
        )}
      </Section>
      {jobs.length > 0 && (
        <Section title="Impact by job">
          <Panel>
            <Table label="Impact by job" className="jobs" rows={jobs} columns={JOB_COLUMNS} keyOf={({ job }) => job} />
          </Panel>
        </Section>
      )}
    </>
  );
}
