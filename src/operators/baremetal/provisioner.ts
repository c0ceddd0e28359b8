import type { BareMetalHost } from '../../api/baremetal.ts';
import type { Secret } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { BareMetalHosts, Secrets } from '../../api/resources.ts';
import type { Cache } from '../../kube/cache.ts';
import type { Informer } from '../../kube/informer.ts';
import { IronicClient } from '../../providers/baremetal/ironic/client.ts';
import { IronicProvisioner } from '../../providers/baremetal/ironic/provisioner.ts';
import { IRONIC_SECRET, type IronicSettings, ironicSettings } from '../../providers/baremetal/ironic/secret.ts';
import type { Provisioner } from '../../providers/baremetal/provisioner.ts';

export function hostsOf(cache: Cache): Informer<BareMetalHost> {
  return cache.informer(BareMetalHosts, { namespace });
}

export function secretsBesideHosts(cache: Cache): Informer<Secret> {
  return cache.informer(Secrets, { namespace });
}

/** Gives the cluster's Ironic, or says why it has none. */
export function ironicIn(secrets: Informer<Secret>): IronicSettings | string {
  const secret = secrets.get(keyOf(IRONIC_SECRET));
  return secret ? ironicSettings(secret) : `there is no Secret ${keyOf(IRONIC_SECRET)} to say where Ironic is`;
}

/** Gives the provisioner for Ironic's Secret as it is at each moment. */
export function followIronic(secrets: Informer<Secret>, signal: AbortSignal): () => Provisioner | undefined {
  let last: { settings: string; provisioner: Provisioner } | undefined;
  return () => {
    const ironic = ironicIn(secrets);
    if (typeof ironic === 'string') return undefined;
    const settings = JSON.stringify(ironic);
    if (last?.settings !== settings)
      last = { settings, provisioner: new IronicProvisioner(new IronicClient(ironic, signal), ironic.owner) };
    return last.provisioner;
  };
}
