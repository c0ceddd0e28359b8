import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Deployments, DisruptionBudgets, Nodes } from '../../src/api/resources.ts';
import { scratch, slipway, slipwayJson } from '../support/cli.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';
import { codesOf, namesOf } from '../support/cluster-objects.ts';

const cluster = new TestCluster(localConfig({ workers: 1 }));
let client;

beforeAll(async () => {
  await cluster.create();
  client = await cluster.client();
});
afterAll(() => cluster.dispose());

test('a new cluster has nothing in the way, but cannot go back or to an unknown release', async () => {
  const clear = await cluster.run('preflight');
  expect(clear.report).toMatchObject({ verdict: 'healthy', summary: expect.stringContaining('simulated') });
  expect(clear.exitCode).toBe(0);
  expect(codesOf((await cluster.run('preflight', '--to', '1.33.4')).report.causes)).toEqual(['IllegalVersionHop']);
  expect(codesOf((await cluster.run('preflight', '--to', '1.34.999')).report.causes)).toEqual(['UnknownRelease']);
});

test('with all masters cordoned it names the console and the masters, live and from a gathered archive', async () => {
  const { items } = await client.list(Nodes, { labelSelector: 'node-role.kubernetes.io/master' });
  const cordon = async (unschedulable) => {
    for (const { metadata } of items) await client.patch(Nodes, metadata, { spec: { unschedulable } });
  };
  await cordon(true);
  onTestFinished(() => cordon(false));
  const archive = join(scratch(), 'gathered.tar.gz');
  expect((await slipway(['gather', '--dir', cluster.dir, '--dest', archive])).exitCode).toBe(0);
  for (const { exitCode, report } of [await cluster.run('preflight'), await slipwayJson(['preflight', archive])]) {
    expect(exitCode).toBe(10);
    expect(report.causes).toMatchObject([
      { code: 'NodesUnschedulable', message: expect.stringMatching(/console.*masters.*cordoned/) },
    ]);
    expect(namesOf(report.causes[0].objects)).toEqual(items.map(({ metadata }) => metadata.name));
  }
});

test("a user's budget that allows no eviction is found", async () => {
  const metadata = { namespace: 'default', name: 'shop' };
  const selector = { matchLabels: { app: 'shop' } };
  const template = {
    metadata: { labels: selector.matchLabels },
    spec: { containers: [{ name: 'shop', image: 'none' }] },
  };
  await client.create(Deployments, { metadata, spec: { replicas: 1, selector, template } });
  await client.create(DisruptionBudgets, { metadata, spec: { selector, minAvailable: 1 } });
  const causes = async () => (await cluster.run('preflight')).report.causes;
  await expect.poll(causes).toMatchObject([{ code: 'BudgetNeverAllowsDrain', objects: [metadata] }]);
  await client.patch(Deployments, metadata, { spec: { replicas: 2 } });
  await expect.poll(causes).toEqual([]);
});
