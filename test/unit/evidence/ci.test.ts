import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readPaths } from '../../../src/evidence/files/read-paths.ts';
import { SnapshotBuilder } from '../../../src/evidence/snapshot-builder.ts';
import { judge } from '../../../src/health/judge.ts';
import { intervalLine, intervalsJson, locatorText } from '../../../src/monitor/interval.ts';
import { junit } from '../../support/ci-runs.ts';
import { scratch } from '../../support/cli.ts';

const START = Date.parse('2023-10-03T22:00:00Z');

function span(keys, annotations, from, to, humanMessage = 'words') {
  const message = { reason: annotations.reason, humanMessage, annotations };
  return {
    level: 'Error',
    source: 'S',
    locator: { type: '', keys },
    message,
    from: START + from * 1000,
    to: START + to * 1000,
  };
}
const operator = (name, from, to, condition = 'Available', status = 'False') =>
  span({ clusteroperator: name }, { condition, reason: 'Why', status }, from, to);
const node = (roles, annotations, from, to, text) =>
  span({ node: `${roles}-0` }, { ...annotations, roles }, from, to, text);
const reboot = (roles, from, to, text) => node(roles, { reason: 'NodeUpdate', phase: 'Reboot' }, from, to, text);
const down = (from, to) => node('master', { reason: 'NotReady' }, from, to);

function flatJson(intervals) {
  const items = JSON.parse(intervalsJson(intervals)).items.map(({ level, locator, message, from, to }) => {
    const words = Object.entries(message.annotations).map((pair) => pair.join('/'));
    return { level, locator: locatorText(locator), message: [...words, message.humanMessage].join(' '), from, to };
  });
  return JSON.stringify({ items });
}

async function diagnose(files) {
  const dir = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), content);
  const builder = new SnapshotBuilder();
  await readPaths([dir], builder);
  return judge(builder.build());
}

const codes = ({ causes, notes }) => [causes, notes].map((findings) => findings.map(({ code }) => code).join());
const EXPLAINED = ['', 'OperatorBlipInReboot'];
const UNEXPLAINED = ['OperatorBlipUnexplained', ''];

describe.each([
  ['the current format', intervalsJson],
  ['the flat format', flatJson],
])('an intervals file in %s', (_, write) => {
  test.each([
    ['a blip in a reboot', [reboot('master', 0, 100), operator('etcd', 20, 130)], EXPLAINED],
    ['a blip long after it', [reboot('master', 0, 100), operator('etcd', 200, 230)], UNEXPLAINED],
    ['a blip that began before it', [reboot('master', 60, 100), operator('etcd', 0, 90)], UNEXPLAINED],
    ['a blip that outlasts it', [reboot('master', 0, 100), operator('etcd', 20, 400)], UNEXPLAINED],
    ["etcd in a worker's reboot", [reboot('worker', 0, 100), operator('etcd', 20, 90)], UNEXPLAINED],
    ["ingress in a worker's reboot", [reboot('worker', 0, 100), operator('ingress', 20, 90)], EXPLAINED],
    ['a node that fell over', [down(0, 100), operator('etcd', 20, 90)], UNEXPLAINED],
    [
      'a node that was cordoned first',
      [node('master', { reason: 'Cordoned' }, 0, 200), down(10, 100), operator('etcd', 20, 90)],
      EXPLAINED,
    ],
    ['a brief Degraded', [operator('dns', 0, 9, 'Degraded', 'True')], ['', 'OperatorBlipUnexplained']],
    [
      'an outage that only the end of the run closed',
      [operator('dns', 0, 0), operator('dns', 0, 9)],
      ['OperatorOutage', ''],
    ],
    ['a reboot that never ended', [reboot('master', 0, 3000, 'never completed')], ['NodeUpdateUnfinished', '']],
    ['a quiet run', [operator('dns', 0, 9, 'Progressing', 'True')], ['', '']],
  ])('%s', async (_title, intervals, expected) => {
    expect(codes(await diagnose({ 'e2e-events.json': write(intervals) }))).toEqual(expected);
  });
});

const BLIP = [
  operator('etcd', 20.5, 20.5),
  operator('etcd', 20.5, 90.7),
  operator('etcd', 90.7, 90.7, 'Available', 'True'),
];
const TEST = '[bz-Etcd] clusteroperator/etcd should not change condition/Available';

test('JUnit and intervals of one run tell of each blip once, and name the node', async () => {
  const { notes } = await diagnose({
    'junit.xml': junit([TEST, BLIP.map(intervalLine).join('\n')]),
    'intervals.json': intervalsJson([reboot('master', 0, 100), ...BLIP]),
  });
  expect(notes.map(({ message }) => message)).toEqual([
    'Operator etcd had 1 blip of Available=False, for 1m10s, during the planned reboot of master-0: words',
    `1 test failed, flakes aside: ${TEST}`,
  ]);
});

test('whole seconds hide neither a relapse nor a node that has only just gone down', async () => {
  const relapse = [
    operator('dns', 0.1, 0.1),
    operator('dns', 0.2, 0.2, 'Available', 'True'),
    operator('dns', 0.3, 0.3),
  ];
  const fallen = { ...node('master', { reason: 'NotReady' }, 5.1, 5.2, 'never completed'), source: 'NodeState' };
  expect(codes(await diagnose({ 'a.json': intervalsJson([...relapse, fallen]) }))).toEqual([
    'NodeNotReady,OperatorOutage',
    '',
  ]);
});

test('a paste with the lines of nodes explains its blips', async () => {
  const paste = [reboot('master', 0, 100), ...BLIP].map(intervalLine).join('\n');
  expect(codes(await diagnose({ 'paste.txt': paste }))).toEqual(EXPLAINED);
});

test("a flake's text and an excepted outage raise no alarm", async () => {
  const long = `${intervalLine(operator('etcd', 0, 900))} (exception: a known bug)`;
  const xml = junit([TEST, long], [TEST], ['pulls', 'ErrImagePull: manifest unknown'], ['pulls']);
  expect(codes(await diagnose({ 'junit.xml': xml }))).toEqual(['', 'OperatorOutage']);
});

test('a cut file is named, and read as far as it goes', async () => {
  const json = intervalsJson([operator('dns', 0, 900), reboot('master', 950, 990)]);
  const report = await diagnose({ 'a.json': json.slice(0, -200), 'b.xml': junit(['x', 'y'], ['z']).slice(0, -20) });
  expect(codes(report)).toEqual(['OperatorOutage', 'TestsFailed']);
  expect(report.unchecked.filter((what) => /(a\.json|b\.xml).*cut short/.test(what))).toHaveLength(2);
});
