// The output of `oc adm upgrade status`.
import { statusOf } from '../../api/conditions.ts';
import type { ConditionFact } from '../../health/snapshot.ts';
import type { FactStore } from '../fact-store.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';
import { ageOf } from './rows.ts';
import { readBlamedOperators } from './statements.ts';

type Statement = readonly [RegExp, (parts: readonly (string | undefined)[], line: Line, store: FactStore) => void];

function setVersion(store: FactStore, line: Line, type: string, condition: ConditionFact): void {
  store.add('versions', {
    ...origin(line),
    name: 'version',
    conditions: { [type]: { ...origin(line), ...condition } },
  });
}

const STATEMENTS: readonly Statement[] = [
  [
    /^Assessment: (Progressing|Stalled)/,
    ([assessment], line, store) => {
      setVersion(store, line, 'Progressing', { status: 'True' });
      if (assessment === 'Stalled') setVersion(store, line, 'Failing', { status: 'True', message: 'it is stalled' });
    },
  ],
  [
    /^Assessment: Completed|^The cluster is not updating|^Update to \S+ successfully completed/,
    (_, line, store) => setVersion(store, line, 'Progressing', { status: 'False' }),
  ],
  [
    /^Duration: (\w+) \(Est/,
    ([duration], line, store) => setVersion(store, line, 'Progressing', { status: 'True', since: ageOf(duration) }),
  ],
  [
    /^(\S+) (Excluded|Degraded|Progressing|Pending|Completed) \d+% \(/,
    ([name = '', state], line, store) => {
      const conditions = {
        Updated: { status: statusOf(state === 'Completed') },
        Updating: { status: statusOf(state === 'Progressing') },
        Degraded: { status: statusOf(state === 'Degraded') },
      };
      store.add('pools', { ...origin(line), name, paused: state === 'Excluded', conditions });
    },
  ],
  [
    /^(\S+) (Degraded|Unavailable|Outdated|Progressing|Excluded|Completed) (?:Draining|Updat\w+|Rebooting|Pending|Paused) \S+ \S+ ?(.*)/,
    ([name = '', configState, configReason], line, store) => {
      const conditions = /not ready/i.test(configReason ?? '') ? { Ready: { status: 'False' } } : {};
      store.add('nodes', { ...origin(line), name, conditions, configState, configReason });
    },
  ],
  [
    /^\S+ (?:Info|Warning|Error) (?:None|Unknown|Update \w+|API Availability|Cluster Capacity) (.*)/,
    ([message = ''], line, store) => readBlamedOperators(message, line, store),
  ],
];

export function updateStatusReader({ store }: Page): Reader {
  return {
    read: (line) =>
      STATEMENTS.some(([pattern, add]) => {
        const match = pattern.exec(line.text);
        if (match) add(match.slice(1), line, store);
        return match !== null;
      }),
  };
}
