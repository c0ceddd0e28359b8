import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { expect, onTestFinished, test } from 'vitest';
import { customResourceDefinitions } from '../../src/api/crds.ts';
import { MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { BareMetalHosts, ClusterOperators, Crds, Secrets } from '../../src/api/resources.ts';
import { bmcSecret, hostManifest } from '../../src/providers/baremetal/manifests.ts';
import { SIMULATED_IMAGE, simulatedHost } from '../../src/providers/baremetal/simulated/hosts.ts';
import { PlatformStore } from '../../src/providers/local/store.ts';
import { DEFAULT_RELEASE } from '../../src/release/releases.ts';
import { startApiServer } from '../support/api-server.ts';
import { hostOn } from '../support/bare-metal.ts';
import { scratch, slipway } from '../support/cli.ts';

const upstream = load(readFileSync('../shared/upstream/crds/baremetalhosts.crd.yaml', 'utf8'));
const ours = customResourceDefinitions().find(({ metadata }) => metadata.name === upstream.metadata.name);
const versionOf = (crd) => crd.spec.versions[0];
const partOf = (crd, part) => versionOf(crd).schema.openAPIV3Schema.properties[part];

/** The fields of `schema` that `other` would drop, or has with another type. */
function missing(schema, other, path = '') {
  if (!other || other.type !== schema.type) return [path];
  if (other['x-kubernetes-preserve-unknown-fields']) return [];
  if (schema.items) return missing(schema.items, other.items, path);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) =>
    missing(field, other.properties?.[name], `${path}.${name}`),
  );
}

test("the kind has upstream's names and columns, takes every field of its spec, and adds none to its status", () => {
  const columns = (crd) =>
    versionOf(crd).additionalPrinterColumns.map((column) => ({ ...column, description: undefined }));
  expect([ours.spec.names, columns(ours)]).toEqual([upstream.spec.names, columns(upstream)]);
  expect(missing(partOf(upstream, 'spec'), partOf(ours, 'spec'))).toEqual([]);
  expect(missing(partOf(ours, 'status'), partOf(upstream, 'status'))).toEqual([]);
});

test("under upstream's own CRD, a host goes through errors and through its whole life", async () => {
  const server = await startApiServer();
  const { client, kubeconfig } = server;
  onTestFinished(() => server.stop());
  await client.apply(Crds, upstream);
  const store = new PlatformStore(scratch());
  await store.saveSettings({ release: DEFAULT_RELEASE, nodes: 'simulated', ports: {}, faults: [] });
  const operator = slipway(['operator', '--kubeconfig', kubeconfig, '--only', 'baremetal', '--platform', store.dir]);
  onTestFinished(() => void operator.kill());
  await expect.poll(() => client.get(ClusterOperators, { name: 'baremetal' })).toBeDefined();

  const [entry, host] = [{ ...simulatedHost('one', 'worker'), image: SIMULATED_IMAGE }, hostOn(client, 'one')];
  await client.apply(BareMetalHosts, { metadata: { namespace, name: 'bare' }, spec: { online: false } });
  await client.apply(BareMetalHosts, hostManifest({ ...entry, firmware: { sriovEnabled: true } }));
  await expect.poll(hostOn(client, 'bare').look).toMatchObject({ state: 'unmanaged', status: 'discovered' });
  await expect.poll(host.look).toMatchObject({ error: expect.stringContaining('spec.firmware is not supported') });
  await host.patch({ spec: { firmware: null } });
  await expect.poll(host.look).toMatchObject({ error: expect.stringContaining('one-bmc-secret does not exist') });
  await client.apply(Secrets, bmcSecret(entry));
  await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'OK', poweredOn: true });

  await host.annotate({ 'baremetalhost.metal3.io/paused': '' });
  await host.delete();
  expect((await host.look()).state).toBe('provisioned');
  await host.annotate({ 'baremetalhost.metal3.io/paused': null });
  await expect.poll(host.look).toMatchObject({ state: 'gone' });
});
