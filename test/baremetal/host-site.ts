// The baremetal operator on a bare API server, with the bed's plain Ironic. No cluster is installed.
import { MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { BareMetalHosts, ClusterOperators, Secrets } from '../../src/api/resources.ts';
import { ironicSecret } from '../../src/providers/baremetal/ironic/secret.ts';
import { bmcSecret, hostManifest } from '../../src/providers/baremetal/manifests.ts';
import { pause } from '../../src/system/waiting.ts';
import { startApiServer } from '../support/api-server.ts';
import { hostOn } from '../support/bare-metal.ts';
import { slipway } from '../support/cli.ts';
import { conditionOf } from '../support/machines.ts';
import { emptyIronic, reachBed } from './access.ts';
import { hostEntry } from './bed/layout.ts';

export async function startHostSite(servers) {
  const [api, bed] = await Promise.all([startApiServer(), reachBed()]);
  const [{ client }, ironic] = [api, bed.ironic(bed.plain)];
  await emptyIronic(ironic);
  await bed.reset(servers);
  const operator = slipway(['operator', '--kubeconfig', api.kubeconfig, '--only', 'baremetal']);
  while (!conditionOf(await client.get(ClusterOperators, { name: 'baremetal' }), 'Available')) await pause(100);
  await client.apply(Secrets, ironicSecret({ ...bed.plain, owner: 'tests' }));
  return {
    api,
    bed,
    ironic,
    nodeOf: async (host) => ironic.get(`/nodes/${(await host.get()).status.provisioning.ID}`),
    /** It is off and is not cleaned, unless `spec` says otherwise. */
    async addHost(index, name, spec = {}, { bmc, labels } = {}) {
      const entry = {
        ...hostEntry(index, name, 'worker', bmc),
        automatedCleaningMode: 'disabled',
        online: false,
        ...spec,
      };
      const host = hostManifest(entry);
      await client.apply(Secrets, bmcSecret(entry));
      await client.apply(BareMetalHosts, { ...host, metadata: { ...host.metadata, labels } });
      return hostOn(client, name);
    },
    async secretWith(name, stringData) {
      await client.apply(Secrets, { metadata: { namespace, name }, stringData });
      return { name };
    },
    async stop() {
      operator.kill();
      await operator;
      await api.stop();
    },
  };
}
