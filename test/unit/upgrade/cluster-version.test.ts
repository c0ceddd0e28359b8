import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { preconditions, upgradeableCondition } from '../../../src/operators/cluster-version/preconditions.ts';
import { operatorsInTurn } from '../../../src/operators/cluster-version/run-levels.ts';
import { builtInGraph, fetchGraph, updatesFrom } from '../../../src/release/graph.ts';
import { parseRelease } from '../../../src/release/releases.ts';

const [OLD, NEW] = ['1.33.4-1', '1.34.3-1'].map(parseRelease);

test('a channel of the built-in graph leads only to its own minor version', () => {
  const from = (release, channel) =>
    updatesFrom(builtInGraph(channel, 1), release, channel).available.map(({ image }) => image);
  expect([from(OLD, 'stable'), from(OLD, 'stable-1.34'), from(OLD, 'stable-1.33'), from(NEW, 'stable')]).toEqual([
    [NEW.image],
    [NEW.image],
    [],
    [],
  ]);
  expect(() => from(NEW, 'stable-1.33')).toThrow(expect.objectContaining({ code: 'VersionNotFound' }));
});

test('a graph is asked for as OpenShift does, and each failure has its reason', async () => {
  const answers = {
    '/good': [200, '\uFEFF{"nodes":[]}'],
    '/gone': [404, ''],
    '/page': [200, '<html>'],
    '/odd': [200, '{"nodes":[{}]}'],
  };
  const asked = [];
  const server = createServer((request, response) => {
    const [status, body] = answers[request.url.split('?')[0]];
    asked.push(request.url);
    response.writeHead(status).end(body);
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const ask = (url) =>
    fetchGraph(url, { channel: 'fast', id: 'abc', version: '1.33.4' }, new AbortController().signal).catch(
      ({ code }) => code,
    );

  expect(await ask(`http://${host}/good`)).toEqual({ nodes: [] });
  expect(asked[0]).toMatch(/^\/good\?arch=\w+&channel=fast&id=abc&version=1\.33\.4$/);
  const urls = [
    `http://${host}/gone`,
    `http://${host}/page`,
    `http://${host}/odd`,
    `http://me:secret@${host}/good`,
    'graph.json',
  ];
  expect(await Promise.all(urls.map(ask))).toEqual([
    'ResponseFailed',
    'ResponseInvalid',
    'ResponseInvalid',
    'InvalidURI',
    'InvalidURI',
  ]);
});

test.each([
  ['1.33.4-2', ['warns']],
  ['1.33.9-1', ['warns', 'warns']],
  ['1.34.3-1', ['blocks', 'warns']],
  ['1.35.0-1', ['impossible']],
  ['2.34.0-1', ['impossible']],
  ['1.33.3-1', ['impossible']],
])('Upgradeable=False and no graph, from 1.33.4-1 to %s: %j', (to, weights) => {
  const objections = preconditions(OLD, parseRelease(to), { reason: 'Why', message: 'not' }, undefined);
  expect(objections.map(({ weight }) => weight)).toEqual(weights);
});

test('Upgradeable is absent unless an operator, an override or a gate of this minor version objects', () => {
  const reason = (more) =>
    upgradeableCondition({ spec: {}, release: OLD, updating: false, operators: [], gates: {}, acks: {}, ...more })
      ?.reason;
  const operator = (status) => ({
    metadata: { name: 'x' },
    status: { conditions: [{ type: 'Upgradeable', status, reason: 'Own' }] },
  });
  const gates = { 'ack-1.33-apis': 'Read this.' };
  expect(reason({ operators: [operator('Unknown')], gates: { 'ack-1.32-old': 'Past.' } })).toBeUndefined();
  expect(reason({ gates, acks: { 'ack-1.33-apis': 'true' } })).toBeUndefined();
  expect(reason({ gates })).toBe('AdminAckRequired');
  expect(reason({ operators: [operator('False')] })).toBe('Own');
  expect(reason({ spec: { overrides: [{ unmanaged: true }] } })).toBe('ClusterVersionOverridesSet');
  expect(reason({ gates, updating: true })).toBe('MultipleReasons');
});

test('run levels keep the version skew, and a degraded operator holds the next level back', () => {
  const at = ({ image }, degraded = 'False') => ({
    status: {
      versions: [{ name: 'release-image', version: image }],
      conditions: [
        { type: 'Available', status: 'True' },
        { type: 'Degraded', status: degraded },
      ],
    },
  });
  const names = ['machine-config', 'console', 'kube-scheduler', 'kube-controller-manager', 'kube-apiserver', 'etcd'];
  const operators = new Map(names.map((name) => [name, at(OLD)]));
  const turns = [];
  for (let turn; (turn = operatorsInTurn(operators, NEW)).length > 0; turns.push(turn.join()))
    for (const name of turn) operators.set(name, at(NEW));
  expect(turns).toEqual([
    'etcd',
    'kube-apiserver',
    'kube-controller-manager,kube-scheduler',
    'console',
    'machine-config',
  ]);
  expect(operatorsInTurn(operators.set('etcd', at(NEW, 'True')).set('console', at(OLD)), NEW)).toEqual(['etcd']);
});
