// Each node runs CoreDNS beside its kubelet, so a name is resolved without leaving the host and no drain can take DNS away.
import { Resolver } from 'node:dns/promises';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { SECOND } from '../../system/duration.ts';
import { readText, writePrivate } from '../../system/files.ts';
import type { Service } from '../supervisor.ts';
import { HostPath } from './layout.ts';
import { runProgram } from './programs.ts';
import { waitFor } from './wait.ts';

/** The same on every node: the link-local address that Kubernetes' own node-local DNS uses. */
export const DNS_ADDRESS = '169.254.20.10';
export const CLUSTER_DOMAIN = 'cluster.local';
const RESOLVERS = '/etc/resolv.conf';

/** CoreDNS does not start if it is told to forward and the host has no name server. */
function corefile(forwards: boolean): string {
  return `.:53 {
  bind ${DNS_ADDRESS}
  errors
  kubernetes ${CLUSTER_DOMAIN} in-addr.arpa ip6.arpa {
    kubeconfig ${HostPath.kubeconfig}
    pods insecure
    fallthrough in-addr.arpa ip6.arpa
  }
  ${forwards ? `forward . ${RESOLVERS}` : ''}
  loadbalance
}
`;
}

export function dnsService(): Service {
  return {
    name: 'coredns',
    command: join(HostPath.bin, 'coredns'),
    args: ['-conf', HostPath.corefile],
    async before(signal) {
      await runProgram('ip', ['address', 'replace', `${DNS_ADDRESS}/32`, 'dev', 'lo', 'scope', 'link'], signal);
      await writePrivate(HostPath.corefile, corefile(/^\s*nameserver\s/m.test((await readText(RESOLVERS)) ?? '')));
      await waitFor("the kubelet's credentials", () => existsSync(HostPath.kubeconfig), signal);
    },
  };
}

/** Asks for the API's Service as a pod would, and throws unless there is an answer. */
export async function resolveApiService(): Promise<void> {
  const resolver = new Resolver({ timeout: 2 * SECOND, tries: 2 });
  resolver.setServers([DNS_ADDRESS]);
  await resolver.resolve4(`kubernetes.default.svc.${CLUSTER_DOMAIN}`);
}
