import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { renderTestsJunit } from '../../../src/console/report/monitor.ts';
import { readJunit } from '../../../src/evidence/ci/junit.ts';
import { intervalOfJson, intervalOfLine } from '../../../src/evidence/ci/read-interval.ts';
import { parseExceptions } from '../../../src/monitor/exceptions.ts';
import { intervalLine, intervalsJson } from '../../../src/monitor/interval.ts';
import { recordMachine, recordNode } from '../../../src/monitor/node-changes.ts';
import { recordOperator, recordVersion } from '../../../src/monitor/operator-changes.ts';
import { Timeline } from '../../../src/monitor/timeline.ts';
import { judgeRun } from '../../../src/monitor/verdict.ts';

const START = Date.parse('2000-10-03T22:00:00Z');
beforeEach(() => vi.useFakeTimers({ now: START }));
afterEach(() => vi.useRealTimers());

const at = (seconds) => vi.setSystemTime(START + seconds * 1000);

/** Each step is `[second, status, reason]` of dns's Available. */
function recorded(steps, timeline = new Timeline(() => undefined)) {
  let before;
  for (const [second, status, reason = 'NoPods'] of steps) {
    at(second);
    const conditions = [{ type: 'Available', status, reason, message: 'a <b>\nc' }];
    const after = { metadata: { name: 'dns' }, status: { conditions } };
    recordOperator(timeline, after, before);
    before = after;
  }
  return timeline;
}

function judged({ intervals }, exceptions = '') {
  const operators = new Map([['dns', new Set(['Available'])]]);
  const seen = { from: START, to: START + 1_000_000, intervals, operators };
  return judgeRun(seen, { exceptions: parseExceptions(exceptions, 'x.yaml'), maxGap: 2000 });
}

const available = ({ tests }) => tests.find(({ name }) => name.endsWith('condition/Available'));
const BLIP = [
  [0, 'True'],
  [10, 'False'],
  [108.5, 'True', 'AsExpected'],
];

test('a blip fails, in the words of upstream', () => {
  expect(available(judged(recorded(BLIP)))).toEqual({
    name: '[bz-DNS] clusteroperator/dns should not change condition/Available',
    outcome: 'failure',
    output: expect.stringMatching(
      new RegExp(
        String.raw`^2 unexpected clusteroperator state transitions during e2e test run\.  These did not .*:

Oct 03 22:00:10.000 E clusteroperator/dns condition/Available reason/NoPods status/False a <b>\\nc
Oct 03 22:00:10.000 - 98s   E clusteroperator/dns condition/Available reason/NoPods status/False a <b>\\nc

1 unwelcome but acceptable .*:

Oct 03 22:01:48.500 W .* status/True .* \(exception: Available=True is the happy case\)\n$`,
      ),
    ),
  });
});

test.each([
  ['no change', [[0, 'True']], '', 'pass'],
  [
    'a blip of no length',
    [
      [1, 'False'],
      [1, 'True'],
    ],
    undefined,
    'failure',
  ],
  ['Unknown', [[1, 'Unknown']], 'status: False', 'failure'],
  ['an exception', BLIP, '', 'flake'],
  ['its status and reason', BLIP, 'status: false, reason: NoPods', 'flake'],
  ['another reason', BLIP, 'reason: Other', 'failure'],
  [
    'a reason that gives way to another',
    [
      [1, 'False'],
      [2, 'False', 'Worse'],
      [3, 'True'],
    ],
    'reason: NoPods',
    'failure',
  ],
  ['a blip within its time', BLIP, 'maxDuration: 99s', 'flake'],
  ['a blip over its time', BLIP, 'maxDuration: 98s', 'failure'],
  ['an outage that the run cut short', [[999, 'False']], 'maxDuration: 1m', 'failure'],
  ['no upgrade', BLIP, 'duringUpgrade: true', 'failure'],
])('%s', (_, steps, fields, outcome) => {
  const file = fields === undefined ? '' : `- { operator: dns, condition: Available, why: known, ${fields} }`;
  expect(available(judged(recorded(steps), file)).outcome).toBe(outcome);
});

test.each([
  [200, 'flake'],
  [100, 'failure'],
])('an upgrade that ends at %i s gives a %s', (end, outcome) => {
  const timeline = new Timeline(() => undefined);
  const version = (state) => ({ status: { history: [{ state, version: '2' }, { version: '1' }] } });
  recordVersion(timeline, version('Partial'));
  at(end);
  recordVersion(timeline, version('Completed'));
  const file = '- { operator: dns, condition: Available, duringUpgrade: true, why: known }';
  expect(available(judged(recorded(BLIP, timeline), file)).outcome).toBe(outcome);
});

test('a flake is two cases of one name, and a condition that was never reported does not pass', () => {
  const { tests, result } = judged(recorded(BLIP), '- { operator: dns, condition: Available, why: "BUG-1 & <2>" }');
  expect([result, tests.map(({ outcome }) => outcome)]).toEqual(['passed', ['pass', 'pass', 'flake', 'skipped']]);
  const { name, output } = available({ tests });
  expect(readJunit(renderTestsJunit(tests, 1000)).failed).toMatchObject([
    { name, outcome: 'flake', text: output.trimEnd() },
  ]);
  expect(output).toContain('(exception: BUG-1 & <2>)');
});

test.each([
  ['Disruption', 'DisruptionBegan', {}, 2, 'passed', 'pass'],
  ['Disruption', 'DisruptionBegan', {}, 3, 'failed', 'pass'],
  ['MonitorWatch', 'NotWatched', { watch: 'clusteroperators' }, 3, 'passed', 'pass'],
  ['MonitorWatch', 'NotWatched', { watch: 'clusteroperators' }, 8, 'unseen', 'skipped'],
  ['MonitorWatch', 'NotWatched', { watch: 'machines' }, 900, 'passed', 'pass'],
])('a %s %s of %j for %i s: %s', (source, reason, keys, seconds, result, outcome) => {
  const message = { reason, humanMessage: '', annotations: {} };
  const gap = { level: 'Error', source, locator: { keys }, message, from: START, to: START + seconds * 1000 };
  const verdict = judged({ intervals: [gap] });
  expect([verdict.result, available(verdict).outcome]).toEqual([result, outcome]);
  expect(verdict.tests.some(({ output }) => output.includes(intervalLine(gap)))).toBe(true);
});

test('an exceptions file may be typed loosely, and its mistakes are named', () => {
  const loose = '\ufeff# known\r\n\r\n- operator: DNS\r\n  condition: available\r\n  status: FALSE\r\n  why: x\r\n';
  expect(parseExceptions(loose, 'f')).toEqual([{ operator: 'dns', condition: 'Available', status: 'False', why: 'x' }]);
  const wrong = '- { operator: dns, condition: Progressing, reasons: A, maxDuration: soon }';
  expect(() => parseExceptions(wrong, 'f')).toThrow(/1, condition.*1, maxDuration.*1, why.*"reasons"/s);
  expect(() => parseExceptions('- { operator: a, condition: Degraded, status: False, why: x }', 'f')).toThrow(
    'good value',
  );
  expect(() => parseExceptions('- { operator: "*", condition: Degraded, why: x }', 'f')).toThrow('1, operator');
  expect(() => parseExceptions('- a\nb: c', 'f')).toThrow(/^f:2: /);
});

test("a node's update and a machine's life are recorded", () => {
  const timeline = new Timeline(() => undefined);
  const node = (current, desired, status, bootID) => ({
    metadata: {
      name: 'm0',
      labels: { 'node-role.kubernetes.io/master': '' },
      annotations: {
        'machineconfiguration.openshift.io/currentConfig': current,
        'machineconfiguration.openshift.io/desiredConfig': desired,
      },
    },
    status: { conditions: [{ type: 'Ready', status }], nodeInfo: { bootID } },
  });
  const nodes = [
    node('a', 'a', 'True', '1'),
    node('a', 'b', 'True', '1'),
    node('a', 'b', 'Unknown', '1'),
    node('b', 'b', 'True', '2'),
  ];
  const machines = ['Provisioned', 'Provisioned', 'Running'].map((phase) => ({
    metadata: { name: 'w' },
    status: { phase },
  }));
  for (const step of nodes.keys()) {
    at(step);
    recordNode(timeline, nodes[step], nodes[step - 1]);
    recordMachine(timeline, step === 0, machines[step], machines[step - 1]);
  }
  expect(timeline.intervals.map((interval) => intervalLine(interval).slice(13).replace(/ +/g, ' '))).toEqual([
    '00.000 - 2s I machine/w phase/Provisioned reason/MachinePhase Machine is Provisioned',
    '01.000 - 2s I node/m0 row/NodeUpdate phase/Update reason/NodeUpdate roles/master moving to a new config',
    '02.000 I machine/w phase/Running previousPhase/Provisioned reason/MachinePhaseChange Machine phase changed from Provisioned to Running',
    '02.000 - 1s W node/m0 row/NodeNotReady reason/NotReady roles/master node is not ready',
    '02.000 - 1s I node/m0 row/NodeUpdatePhases phase/Reboot reason/NodeUpdate roles/master down for its update',
    '03.000 W node/m0 reason/Rebooted roles/master node has a new boot ID',
    '03.000 I machine/w reason/MachineDeletedInAPI Machine deleted',
  ]);
});

test('what is written as a line or as JSON reads back the same', () => {
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  const property = fc.property(word, word, fc.nat(5e6), fc.nat(1e4), (name, reason, offset, seconds) => {
    const from = START + offset * 1000;
    const interval = {
      level: 'Error',
      source: '',
      locator: { type: 'ClusterOperator', keys: { clusteroperator: name } },
      message: { reason, humanMessage: `${name}\n${reason}`, annotations: { condition: 'Degraded', reason } },
      from,
      to: from + seconds * 1000,
    };
    expect(intervalOfLine(intervalLine(interval))).toEqual(interval);
    expect(JSON.parse(intervalsJson([interval])).items.map(intervalOfJson)).toEqual([interval]);
  });
  fc.assert(property, { seed: 3 });
});
