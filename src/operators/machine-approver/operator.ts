import { findCondition } from '../../api/conditions.ts';
import type { CertificateSigningRequest } from '../../api/core.ts';
import { Annotation, JOINING_GROUP, NODE_USER_PREFIX, Signer } from '../../api/names.ts';
import { Csrs, Nodes } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Index } from '../../kube/store.ts';
import type { Provider } from '../../providers/provider.ts';
import { SECOND } from '../../system/duration.ts';
import { type Check, type Operator, working } from '../runtime/operator.ts';
import { bindClusterRole } from '../runtime/rbac.ts';
import { approver, csrsByUser, nodeNameOf } from './approver.ts';
import { departures } from './departures.ts';
import { PERMISSIONS } from './permissions.ts';

const SIGNING_DEADLINE = 30 * SECOND;
const UNSIGNED = 'unsigned';

/** CSRs are cleaned up after an hour, so the Node keeps the record that its kubelet can serve. */
const servingRecord: Controller = {
  name: 'ServingCertificates',
  concurrency: 16,
  setup: ({ client, cache, watch }) => {
    const nodes = watch(cache.informer(Nodes));
    const csrs = watch(cache.informer(Csrs), (csr) => [nodeNameOf(csr) ?? []].flat());
    return async (name) => {
      const node = nodes.get(name);
      if (!node || node.metadata.annotations?.[Annotation.servingCertificate]) return undefined;
      const issued = csrs
        .find(csrsByUser, NODE_USER_PREFIX + name)
        .find(({ spec, status }) => spec.signerName === Signer.kubeletServing && status?.certificate);
      if (issued)
        nodes.assume(
          await client.patch(
            Nodes,
            { name },
            { metadata: { annotations: { [Annotation.servingCertificate]: issued.metadata.name } } },
          ),
        );
      return undefined;
    };
  },
};

const bySigningState: Index<CertificateSigningRequest> = ({ status }) => {
  const waiting = findCondition(status?.conditions, 'Approved')?.reason === 'NodeCSRApprove' && !status?.certificate;
  return waiting ? [UNSIGNED] : [];
};

/** Approving is of no use unless something signs. */
const signing: Check = {
  name: 'Signing',
  setup: ({ cache, watch }) => {
    const csrs = watch(cache.informer(Csrs));
    return () => {
      const unsigned = csrs.find(bySigningState, UNSIGNED);
      const late = unsigned.filter(
        ({ status }) =>
          Date.now() - Date.parse(findCondition(status?.conditions, 'Approved')?.lastTransitionTime ?? '') >
          SIGNING_DEADLINE,
      );
      const fine = {
        ...working('Reviewing', "Kubelets' certificate requests are being reviewed"),
        after: unsigned.length > 0 ? SIGNING_DEADLINE : undefined,
      };
      if (!late[0]) return fine;
      const message = `${late.length} approved requests, such as ${late[0].metadata.name}, have not been signed by kube-controller-manager`;
      return { ...fine, degraded: { status: true, reason: 'NotSigned', message } };
    };
  },
};

export function machineApproverOperator(provider: Provider): Operator {
  const nodes = { kind: 'Group', name: 'system:nodes' } as const;
  return {
    name: 'machine-approver',
    permissions: PERMISSIONS,
    manifests: [
      bindClusterRole('slipway:node-join', 'system:node-bootstrapper', { kind: 'Group', name: JOINING_GROUP }),
      bindClusterRole(
        'slipway:node-renewal',
        'system:certificates.k8s.io:certificatesigningrequests:selfnodeclient',
        nodes,
      ),
      bindClusterRole('slipway:node-proxy', 'system:node-proxier', nodes),
    ],
    controllers: [approver(provider), servingRecord, departures],
    checks: [signing],
  };
}
