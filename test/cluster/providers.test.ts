import { afterAll, beforeAll } from 'vitest';
import { ClusterDirectory } from '../../src/install/directory.ts';
import { LocalProvider } from '../../src/providers/local/provider.ts';
import { hostProvider } from '../../src/providers/ssh/provider.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';
import { providerConformance } from '../support/conformance.ts';

const cluster = new TestCluster(localConfig({ masters: 1, workers: 0 }));
beforeAll(() => cluster.create());
afterAll(() => cluster.dispose());

const machineWith = (name, value) => ({ metadata: { name }, spec: { providerSpec: { value } } });

providerConformance('local', {
  open: () => LocalProvider.open(new ClusterDirectory(cluster.dir).platform),
  machine: (name) => machineWith(name, { kind: 'LocalProviderSpec' }),
});

providerConformance('ssh', {
  open: () => hostProvider,
  machine: (name) =>
    machineWith(name, { kind: 'HostProviderSpec', hostname: name, addresses: [`192.0.2.${name.length}`] }),
  ownsHosts: false,
});
