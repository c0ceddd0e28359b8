import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { load } from 'js-yaml';
import { expect, onTestFinished, test, vi } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { Label, MACHINE_NAMESPACE } from '../../src/api/names.ts';
import * as api from '../../src/api/resources.ts';
import { readPaths } from '../../src/evidence/files/read-paths.ts';
import { startApiServer } from '../support/api-server.ts';
import { slipwayJson } from '../support/cli.ts';

const CRDS = resolve('../shared/upstream/crds');
const upstreamCrds = readdirSync(CRDS)
  .filter((file) => file.endsWith('.yaml'))
  .map((file) => load(readFileSync(resolve(CRDS, file), 'utf8')));
const KINDS = [
  api.ClusterVersions,
  api.ClusterOperators,
  api.Infrastructures,
  api.Nodes,
  api.Machines,
  api.MachineSets,
  api.ConfigMaps,
];

/** A bare API server with upstream's CRDs, holding the objects of a must-gather. */
async function serverWith(mustGather) {
  const server = await startApiServer();
  onTestFinished(() => server.stop());
  const { client } = server;
  await Promise.all([
    ...upstreamCrds.map((crd) => client.create(api.Crds, crd)),
    client.create(api.Namespaces, { metadata: { name: MACHINE_NAMESPACE } }),
  ]);

  const objects = new Map();
  const ignore = () => undefined;
  const sink = {
    object: (object) => objects.set(`${object.apiVersion} ${object.kind} ${object.metadata?.name}`, object),
    text: ignore,
    listed: ignore,
    capturedAt: ignore,
    unchecked: ignore,
  };
  await readPaths(
    [resolve('../shared/samples/must-gather', mustGather)],
    new Proxy(sink, { get: (target, name) => target[name] ?? ignore }),
  );
  for (const { metadata, ...object } of objects.values()) {
    const resource = KINDS.find(({ kind, apiVersion }) => kind === object.kind && apiVersion === object.apiVersion);
    if (!resource) continue;
    const { name, namespace, labels, annotations } = metadata;
    const created = await vi.waitFor(
      () =>
        client.apply(resource, { ...object, status: undefined, metadata: { name, namespace, labels, annotations } }),
      { timeout: 20_000 },
    );
    if (object.status) await client.update(resource, { ...created, status: object.status }, 'status');
  }
  return server;
}

test.each([
  ['aws-4.8.tar.gz', []],
  ['none-4.9', ['--workers', '3']],
])('%s is complete, and misses a worker once its Node is gone', async (mustGather, flags) => {
  const { client, kubeconfig } = await serverWith(mustGather);
  const wait = (...more) =>
    slipwayJson([
      'wait-for',
      'install-complete',
      '--kubeconfig',
      kubeconfig,
      '--no-console-probe',
      '--timeout',
      '8s',
      ...more,
    ]);
  const whole = await wait(...flags);
  expect([whole.exitCode, whole.report.verdict]).toEqual([0, 'healthy']);
  expect(whole.report.unchecked.join()).toContain('console');
  if (flags.length > 0) expect((await wait()).report.causes[0].remedy).toContain('--workers');

  const [worker] = (await client.list(api.Nodes, { labelSelector: `${Label.worker},!${Label.master}` })).items;
  await client.delete(api.Nodes, worker.metadata);
  const short = await wait(...flags);
  expect([short.exitCode, short.report.summary]).toEqual([9, expect.stringContaining('2 of 3 workers')]);
});

test("our CRDs have upstream's names, columns and subresources", () => {
  const outline = ({ spec: { names, scope, versions } }) => {
    const { name, subresources, additionalPrinterColumns: columns = [] } = versions.find(({ storage }) => storage);
    return {
      names,
      scope,
      name,
      subresources,
      columns: columns.map(({ description: _description, ...column }) => column),
    };
  };
  const shared = customResourceDefinitions().flatMap((ours) =>
    upstreamCrds.filter(({ metadata }) => metadata.name === ours.metadata.name).map((theirs) => [ours, theirs]),
  );
  expect(shared.length).toBeGreaterThanOrEqual(5);
  for (const [ours, theirs] of shared) expect(outline(ours)).toEqual(outline(theirs));
});
