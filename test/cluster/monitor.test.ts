import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { ClusterOperators, ClusterRoleBindings, ClusterRoles, Crds, Nodes } from '../../src/api/resources.ts';
import { readJunit } from '../../src/evidence/ci/junit.ts';
import { Client } from '../../src/kube/client.ts';
import { startApiServer } from '../support/api-server.ts';
import { scratch, slipway, slipwayJson } from '../support/cli.ts';

const AVAILABLE = '[bz-DNS] clusteroperator/dns should not change condition/Available';
const WATCH = '[slipway] the monitor should see the whole run';
let server;
let transitions = 0;

function setAvailable(status, client = server.client) {
  const lastTransitionTime = new Date(1.7e12 + 1000 * transitions++).toISOString();
  const conditions = [
    {
      type: 'Available',
      status,
      reason: status === 'True' ? 'AsExpected' : 'NoPods',
      message: '<b>',
      lastTransitionTime,
    },
    { type: 'Degraded', status: 'False', lastTransitionTime: '2020-01-01T00:00:00Z' },
  ];
  return client.patch(ClusterOperators, { name: 'dns' }, { status: { conditions } }, 'status');
}

const untilServed = (client) => vi.waitFor(() => client.list(ClusterOperators), 60_000);

async function blip(client) {
  await setAvailable('False', client);
  await setAvailable('True', client);
}

beforeAll(async () => {
  server = await startApiServer();
  const crd = customResourceDefinitions().find(({ spec }) => spec.names.kind === 'ClusterOperator');
  await server.client.create(Crds, crd);
  await untilServed(server.client);
  await server.client.create(ClusterOperators, { metadata: { name: 'dns' }, spec: {} });
});
afterAll(() => server?.stop());
beforeEach(() => setAvailable('True'));

/** Runs `during` under a monitor, and then stops it as Ctrl-C would. */
async function monitored(during, args = [], kubeconfig = server.kubeconfig) {
  const dir = scratch();
  const [xml, json] = [join(dir, 'out/junit.xml'), join(dir, 'intervals.json')];
  const gap = args.includes('--max-gap') ? [] : ['--max-gap', '3m'];
  const child = slipway(['monitor', '--kubeconfig', kubeconfig, '--junit', xml, '--intervals', json, ...gap, ...args]);
  onTestFinished(() => child.kill('SIGKILL'));
  await new Promise((resolve) => child.stderr.once('data', resolve));
  await during(child);
  child.kill('SIGINT');
  const { exitCode, stdout } = await child;
  const { failed } = readJunit(readFileSync(xml, 'utf8'));
  const outcomes = Object.fromEntries(failed.map(({ name, outcome }) => [name, outcome]));
  return { exitCode, stdout, outcomes, dir, items: JSON.parse(readFileSync(json, 'utf8')).items };
}

test('fails on a planted Available=False, and leaves files that diagnose reads', async () => {
  const { exitCode, stdout, outcomes, items, dir } = await monitored(async () => {
    await server.client.create(Nodes, { metadata: { name: 'n0' } });
    await blip();
  });
  expect([exitCode, outcomes[AVAILABLE]]).toEqual([10, 'failure']);
  expect(stdout).toMatch(
    /^\w{3} \d\d [\d:.]{12} - \d+m?s +E clusteroperator\/dns condition\/Available reason\/NoPods status\/False <b>$/m,
  );
  expect(items.find(({ source }) => source === 'OperatorState')).toEqual({
    level: 'Error',
    source: 'OperatorState',
    display: true,
    locator: { type: 'ClusterOperator', keys: { clusteroperator: 'dns' } },
    message: {
      reason: 'NoPods',
      cause: '',
      humanMessage: '<b>',
      annotations: { condition: 'Available', reason: 'NoPods', status: 'False' },
    },
    from: expect.stringMatching(/:\d\dZ$/),
    to: expect.stringMatching(/:\d\dZ$/),
  });
  const { report } = await slipwayJson(['diagnose', dir]);
  expect(report.causes.map(({ code }) => code)).toEqual(['NodeNotReady', 'OperatorBlipUnexplained']);
});

test('flakes on an excepted one', async () => {
  const file = join(scratch(), 'exceptions.yaml');
  writeFileSync(file, '- { operator: dns, condition: Available, reason: NoPods, why: BUG-1 }');
  const { exitCode, stdout, outcomes } = await monitored(() => blip(), ['--exceptions', file]);
  expect([exitCode, outcomes[AVAILABLE]]).toEqual([0, 'flake']);
  expect(stdout).toContain('status/False <b> (exception: BUG-1)');
});

test('tells a failed command from a failed test', async () => {
  const around = async (...args) => {
    const { exitCode, stdout } = await slipway([
      'monitor',
      '--kubeconfig',
      server.kubeconfig,
      '--max-gap',
      '3m',
      '-o',
      'json',
      ...args,
    ]);
    const { result, command } = JSON.parse(stdout);
    return [exitCode, result, command?.exitCode];
  };
  const script = (code) => ['--', process.execPath, '-e', `console.log('noise'); process.exit(${code})`];
  expect(await around(...script(0))).toEqual([0, 'passed', 0]);
  expect(await around('--duration', '100ms')).toEqual([0, 'passed', undefined]);
  expect(await around(...script(10))).toEqual([1, 'command-failed', 10]);
  expect(await around('--', join(scratch(), 'absent'))).toEqual([1, 'command-failed', undefined]);
  await setAvailable('False');
  expect(await around(...script(0))).toEqual([10, 'failed', 0]);
});

test('passes an interruption on to its command', async () => {
  const { exitCode, stdout } = await monitored(() => undefined, ['--', 'sleep', '200']);
  expect([exitCode, stdout]).toEqual([8, expect.stringContaining('sleep was ended by SIGTERM')]);
});

test('needs only the right to read operators, and runs no command without it', async () => {
  const kubeconfig = server.kubeconfigFor(await server.connect('reader'), 'reader');
  const marker = join(scratch(), 'ran');
  const run = () => slipway(['monitor', '--kubeconfig', kubeconfig, '--max-gap', '3m', '--', 'touch', marker]);
  const refused = await run();
  expect([refused.exitCode, existsSync(marker)]).toEqual([4, false]);
  expect(refused.stdout).toMatch(/could not be watched at all: .*forbidden/);

  const metadata = { name: 'reader' };
  const rules = [{ apiGroups: ['config.openshift.io'], resources: ['clusteroperators'], verbs: ['list', 'watch'] }];
  await server.client.create(ClusterRoles, { metadata, rules });
  const roleRef = { kind: 'ClusterRole', ...metadata };
  await server.client.create(ClusterRoleBindings, { metadata, roleRef, subjects: [{ kind: 'User', ...metadata }] });
  const allowed = await run();
  expect([allowed.exitCode, existsSync(marker)]).toEqual([0, true]);
  expect(allowed.stdout).toContain('watch/nodes reason/NotWatched');
});

test("records a gap in the API server's availability", async () => {
  const { exitCode, items, outcomes } = await monitored(() => server.restart(), ['--max-gap', '100ms']);
  expect(exitCode).toBe(10);
  expect(Object.entries(outcomes)).toContainEqual([expect.stringContaining('disruption/kube-api'), 'failure']);
  expect(items.map(({ message }) => message.reason)).toEqual(expect.arrayContaining(['DisruptionBegan', 'NotWatched']));
});

test('does not pass a blip that fell into a break of its watch', async () => {
  const { exitCode, stdout, outcomes } = await monitored(async (child) => {
    child.kill('SIGSTOP');
    await server.restart();
    const client = new Client(server.connection);
    onTestFinished(client.close);
    await untilServed(client);
    await blip(client);
    child.kill('SIGCONT');
  });
  expect([exitCode, outcomes[WATCH]]).toEqual([4, 'failure']);
  expect(stdout).toContain('reason/MissedChange');
  expect(stdout).toContain(`SKIP ${AVAILABLE}`);
});
