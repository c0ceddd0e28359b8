import type { BareMetalHost, HostSpec } from '../../api/baremetal.ts';
import { HOST_ROLE, MASTER_ROLES } from '../../api/host-state.ts';
import { type Manifest, manifestOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { BareMetalHosts, Secrets } from '../../api/resources.ts';

export interface HostEntry extends Omit<HostSpec, 'bmc' | 'online'> {
  readonly name: string;
  readonly role: string;
  readonly bmc: Readonly<Record<'address' | 'username' | 'password', string>> & {
    readonly disableCertificateVerification?: boolean;
  };
}

const secretName = (host: string): string => `${host}-bmc-secret`;

export function bmcSecret({ name, bmc: { username, password } }: HostEntry): Manifest {
  return manifestOf(Secrets, { namespace, name: secretName(name) }, { stringData: { username, password } });
}

export function hostManifest({ name, role, bmc, ...settings }: HostEntry): Manifest & BareMetalHost {
  const { address, disableCertificateVerification } = bmc;
  const labels = { [HOST_ROLE]: role === 'master' ? MASTER_ROLES[0] : role };
  const access = { address, credentialsName: secretName(name), disableCertificateVerification };
  return manifestOf(BareMetalHosts, { namespace, name, labels }, { spec: { online: true, bmc: access, ...settings } });
}
