import type { CertificateSigningRequest } from '../../api/core.ts';
import { canonicalName, hostNamesOf } from '../../api/machine-state.ts';
import { Csrs, Nodes } from '../../api/resources.ts';
import { csrFact } from '../../evidence/objects/machine-facts.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Index } from '../../kube/store.ts';
import { machinesOf } from '../machine-api/join-tokens.ts';

const csrsByHost: Index<CertificateSigningRequest> = (csr) => [canonicalName(csrFact(csr, '').node ?? '')];

/** Kubernetes keeps a CSR for an hour or two. Those of a host that has gone leave this process's memory at once. */
export const departures: Controller = {
  name: 'Departures',
  setup: ({ cache, watch }) => {
    const machines = watch(machinesOf(cache), hostNamesOf);
    const nodes = watch(cache.informer(Nodes), () => []);
    const csrs = watch(cache.informer(Csrs), () => []);
    return async (host) => {
      if (nodes.get(host) || machines.find(hostNamesOf, host).length > 0) return undefined;
      const requests = csrs.find(csrsByHost, host);
      // One that was issued is what shows that an unanswered one is no longer needed.
      if (requests.every(({ status }) => status?.certificate)) requests.forEach(csrs.forget);
      return undefined;
    };
  },
};
