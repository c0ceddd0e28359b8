// The Secret that tells a cluster where its Ironic is.
import type { Secret } from '../../../api/core.ts';
import { type Manifest, manifestOf } from '../../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../../api/names.ts';
import { Secrets } from '../../../api/resources.ts';
import { urlFault } from '../host-faults.ts';
import { lineIn } from '../host-secrets.ts';
import type { IronicAccess } from './client.ts';

export const IRONIC_SECRET = { namespace: MACHINE_NAMESPACE, name: 'ironic' } as const;

export interface IronicSettings extends IronicAccess {
  /** Marks this cluster's nodes in Ironic. */
  readonly owner: string;
}

export function ironicSecret({ url, owner, username, password, ca }: IronicSettings): Manifest {
  return manifestOf(Secrets, IRONIC_SECRET, { stringData: { url, owner, username, password, 'ca.crt': ca } });
}

/** Gives the settings, or says why the Secret has none. */
export function ironicSettings(secret: Secret): IronicSettings | string {
  const [url = '', owner = ''] = [lineIn(secret, 'url'), lineIn(secret, 'owner')];
  const fault = urlFault(url);
  if (fault) return `url in Secret ${IRONIC_SECRET.name} ${fault}`;
  if (!/^[\w.-]{1,63}$/.test(owner)) return `owner in Secret ${IRONIC_SECRET.name} must be a name for this cluster`;
  const [username, password, ca] = ['username', 'password', 'ca.crt'].map((key) => lineIn(secret, key));
  return { url, owner, username, password, ca };
}
