import { findCondition } from '../../api/conditions.ts';
import type { CertificateSigningRequest } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { canonicalName, hostNamesOf } from '../../api/machine-state.ts';
import { Annotation, NODE_USER_PREFIX, Signer } from '../../api/names.ts';
import { Csrs, Nodes } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Index } from '../../kube/store.ts';
import type { Provider } from '../../providers/provider.ts';
import {
  boundMachine,
  joinTokens,
  machinesOf,
  tokensByMachine,
  tokensByUser,
  tokenUser,
} from '../machine-api/join-tokens.ts';
import { keyOf } from '../../api/meta.ts';
import { type Applicant, refusal } from './review.ts';

export const csrsByUser: Index<CertificateSigningRequest> = ({ spec }) => [spec.username];

export function nodeNameOf({ spec }: CertificateSigningRequest): string | undefined {
  return spec.username?.startsWith(NODE_USER_PREFIX) ? spec.username.slice(NODE_USER_PREFIX.length) : undefined;
}

/** A node's renewal of its own client certificate is the controller manager's to approve. */
function isOursToJudge(csr: CertificateSigningRequest): boolean {
  const { signerName } = csr.spec;
  if (['Approved', 'Denied', 'Failed'].some((type) => findCondition(csr.status?.conditions, type))) return false;
  return signerName === Signer.kubeletServing || (signerName === Signer.kubeletClient && nodeNameOf(csr) === undefined);
}

/** Approves kubelets' requests that match their Machine. It never denies one: the rest stay Pending, marked with the reason. */
export function approver(provider: Provider): Controller {
  return {
    name: 'Approver',
    concurrency: 16,
    setup: ({ client, cache, watch }) => {
      const csrs = watch(cache.informer(Csrs));
      const requestsOf = (user: string): string[] =>
        csrs
          .find(csrsByUser, user)
          .filter(isOursToJudge)
          .map(({ metadata }) => metadata.name);
      const nodes = watch(cache.informer(Nodes), () => []);
      const tokens = watch(joinTokens(cache), (token) => requestsOf(tokenUser(token)));
      const machines = watch(machinesOf(cache), (machine) => {
        const users = [
          ...tokens.find(tokensByMachine, keyOf(machine.metadata)).map(tokenUser),
          ...hostNamesOf(machine).map((name) => NODE_USER_PREFIX + name),
        ];
        return users.flatMap(requestsOf);
      });

      /** Who asks is settled by the API server's authentication alone: a Machine's token, or a node's certificate. */
      function machineBehind(csr: CertificateSigningRequest): Machine | string {
        const { username = '', signerName } = csr.spec;
        if (signerName === Signer.kubeletClient) {
          const [token] = tokens.find(tokensByUser, username);
          return (token && machines.get(boundMachine(token))) ?? `${username} holds no Machine's join token`;
        }
        const name = nodeNameOf(csr);
        if (name === undefined) return `${username} is not a node`;
        const [machine, other] = machines.find(hostNamesOf, canonicalName(name));
        return machine && !other ? machine : `${other ? 'more than one' : 'no'} Machine has the host name ${name}`;
      }

      async function applicantOf(csr: CertificateSigningRequest): Promise<Applicant | string> {
        const machine = machineBehind(csr);
        if (typeof machine === 'string') return machine;
        const { name, deletionTimestamp } = machine.metadata;
        const instance = deletionTimestamp ? undefined : await provider.find(machine);
        if (!instance) return `Machine ${name} has no instance, or is being deleted`;
        const taken =
          machine.status?.nodeRef?.name ??
          instance.identities.map(({ address }) => canonicalName(address)).find((host) => nodes.get(host));
        return { machine: name, identities: instance.identities, joined: taken && `Node ${taken} has already joined` };
      }

      return async (name) => {
        const csr = csrs.get(name);
        if (!csr || !isOursToJudge(csr)) return undefined;
        const applicant = await applicantOf(csr);
        const reason = typeof applicant === 'string' ? applicant : refusal(csr, applicant);
        if (reason !== csr.metadata.annotations?.[Annotation.refused]) {
          csrs.assume(
            await client.patch(Csrs, { name }, { metadata: { annotations: { [Annotation.refused]: reason ?? null } } }),
          );
        } else if (reason === undefined) {
          const approved = {
            type: 'Approved',
            status: 'True',
            reason: 'NodeCSRApprove',
            message: "Every name and address in it is its Machine's",
          };
          csrs.assume(
            await client.update(
              Csrs,
              { ...csr, status: { conditions: [...(csr.status?.conditions ?? []), approved] } },
              'approval',
            ),
          );
        }
        return undefined;
      };
    },
  };
}
