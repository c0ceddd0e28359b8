import type { Address, CertificateSigningRequest } from '../../api/core.ts';
import { canonicalName } from '../../api/machine-state.ts';
import { NODE_USER_PREFIX, Signer } from '../../api/names.ts';
import { type Claims, readRequest } from '../../pki/read-request.ts';
import { canonicalAddress } from '../../system/cidr.ts';
import { messageOf } from '../../system/errors.ts';

/** The host that a request comes from, as the provider knows it, never as a Node describes itself. */
export interface Applicant {
  readonly machine: string;
  readonly identities: readonly Address[];
  /** Why it may not have a first certificate any more, if it may not. */
  readonly joined?: string;
}

const NAME_TYPES = ['Hostname', 'InternalDNS', 'ExternalDNS'];
const IP_TYPES = ['InternalIP', 'ExternalIP'];

function owns({ identities }: Applicant, type: string, value: string): boolean {
  const [types, canonical] = type === 'ip' ? [IP_TYPES, canonicalAddress] : [NAME_TYPES, canonicalName];
  return (
    type !== 'other' &&
    identities.some((known) => types.includes(known.type) && canonical(known.address) === canonical(value))
  );
}

function usageFault({ spec }: CertificateSigningRequest, purpose: string): string | undefined {
  const usages = (spec.usages ?? []).filter((usage) => usage !== 'key encipherment').sort();
  return usages.join() === ['digital signature', purpose].sort().join()
    ? undefined
    : `its usages must be digital signature and ${purpose}`;
}

function subjectFault({ commonNames, groups }: Claims, applicant: Applicant): string | undefined {
  const [name = ''] = commonNames;
  if (
    commonNames.length !== 1 ||
    !name.startsWith(NODE_USER_PREFIX) ||
    groups.length !== 1 ||
    groups[0] !== 'system:nodes'
  ) {
    return `its subject must be O=system:nodes, CN=${NODE_USER_PREFIX}<name>`;
  }
  const node = name.slice(NODE_USER_PREFIX.length);
  return owns(applicant, 'dns', node)
    ? undefined
    : `it asks to be node ${node}, which is not a name of Machine ${applicant.machine}`;
}

function clientFault(csr: CertificateSigningRequest, claims: Claims, applicant: Applicant): string | undefined {
  if (claims.alternativeNames.length > 0) return 'a client certificate may name no hosts or addresses';
  return usageFault(csr, 'client auth') ?? applicant.joined;
}

function servingFault(csr: CertificateSigningRequest, claims: Claims, applicant: Applicant): string | undefined {
  if (claims.commonNames[0] !== csr.spec.username)
    return `${csr.spec.username} asks for the certificate of ${claims.commonNames[0]}`;
  const foreign = claims.alternativeNames
    .filter(({ type, value }) => !owns(applicant, type, value))
    .map(({ value }) => value);
  if (foreign.length > 0)
    return `it asks for ${foreign.slice(0, 10).join(', ')}, which the provider does not know as Machine ${applicant.machine}'s`;
  return claims.alternativeNames.length === 0 ? 'it names no host or address' : usageFault(csr, 'server auth');
}

/** Why a kubelet's request must not be approved, or undefined if it may be. */
export function refusal(csr: CertificateSigningRequest, applicant: Applicant): string | undefined {
  let claims: Claims;
  try {
    claims = readRequest(Buffer.from(csr.spec.request, 'base64').toString());
  } catch (error) {
    return `its request cannot be read: ${messageOf(error)}`;
  }
  return (
    subjectFault(claims, applicant) ??
    (csr.spec.signerName === Signer.kubeletClient ? clientFault : servingFault)(csr, claims, applicant)
  );
}
