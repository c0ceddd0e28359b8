// The chain from a MachineSet to a Node.
import type { BareMetalHost } from '../../api/baremetal.ts';
import { findCondition, isTrue } from '../../api/conditions.ts';
import type { Address, CertificateSigningRequest, Node } from '../../api/core.ts';
import { OPERATIONS, PROVISIONER_UNAVAILABLE } from '../../api/host-state.ts';
import type { Machine, MachineSet } from '../../api/machine.ts';
import { controllerOf } from '../../api/meta.ts';
import { Annotation, Label, NODE_USER_PREFIX, Signer } from '../../api/names.ts';
import type { CsrFact, HostFact, MachineFact, MachineSetFact, NodeFact } from '../../health/snapshot.ts';
import { conditionsOf, countOf, factOf, isBehind, momentOf, textOf, timeOf } from './fields.ts';

const CONFIG = 'machineconfiguration.openshift.io/';

function addressesOf(addresses: readonly Address[] | undefined): string[] {
  return (addresses ?? []).flatMap(({ address }) => textOf(address) ?? []);
}

export function nodeFact(node: Node, source: string): NodeFact {
  const labels = node.metadata.labels ?? {};
  const annotations = node.metadata.annotations ?? {};
  const desired = textOf(annotations[`${CONFIG}desiredConfig`]);
  const current = textOf(annotations[`${CONFIG}currentConfig`]);
  const drain = textOf(annotations[`${CONFIG}desiredDrain`]);
  const isMaster = Label.master in labels || Label.controlPlane in labels;
  return {
    ...factOf(node, source),
    conditions: conditionsOf(node.status?.conditions),
    role: isMaster ? 'master' : 'worker',
    runsWorkloads: !isMaster || Label.worker in labels,
    cordoned: node.spec?.unschedulable === true,
    providerID: textOf(node.spec?.providerID),
    addresses: addressesOf(node.status?.addresses),
    heartbeat: timeOf(findCondition(node.status?.conditions, 'Ready')?.lastHeartbeatTime),
    pool: /^rendered-(.+)-[^-]+$/.exec(desired ?? '')?.[1],
    configState: textOf(annotations[`${CONFIG}state`]),
    configReason: textOf(annotations[`${CONFIG}reason`]),
    updating: desired !== current,
    config: current,
    draining: drain?.startsWith('drain-') && drain !== annotations[`${CONFIG}lastAppliedDrain`],
    bootedAs: textOf(labels[Label.nodeKind]),
    serving: Annotation.servingCertificate in annotations,
  };
}

export function machineFact(machine: Machine, source: string): MachineFact {
  const { metadata, spec, status } = machine;
  const role = metadata.labels?.[Label.machineRole];
  const owner = controllerOf(machine);
  return {
    ...factOf(machine, source),
    conditions: conditionsOf([...providerConditions(machine), ...(status?.conditions ?? [])]),
    role: role === 'master' || role === 'control-plane' ? 'master' : 'worker',
    set: textOf(owner?.kind === 'MachineSet' ? owner.name : metadata.labels?.[Label.machineSet]),
    phase: textOf(status?.phase),
    node: textOf(status?.nodeRef?.name),
    providerID: textOf(spec?.providerID),
    addresses: addressesOf(status?.addresses),
    instanceType: textOf(metadata.labels?.[Label.instanceType]),
    instanceState: textOf(metadata.annotations?.[Annotation.instanceState]),
    error: textOf(status?.errorMessage) ?? textOf(status?.errorReason),
    deleted: momentOf(metadata.deletionTimestamp),
  };
}

/** Cloud providers report a failed create only in their own status. */
function providerConditions({ status }: Machine): { type: string; status: string }[] {
  const conditions = status?.providerStatus?.conditions;
  return Array.isArray(conditions) ? conditions : [];
}

export function machineSetFact(set: MachineSet, source: string): MachineSetFact {
  return {
    ...factOf(set, source),
    desired: set.metadata.deletionTimestamp ? 0 : (countOf(set.spec?.replicas) ?? 1),
    current: countOf(set.status?.replicas) ?? 0,
    ready: countOf(set.status?.readyReplicas) ?? 0,
    error: textOf(set.status?.errorMessage),
    behind: isBehind(set, set.status?.observedGeneration),
  };
}

export function hostFact(host: BareMetalHost, source: string): HostFact {
  const state = textOf(host.status?.provisioning?.state);
  const operation = OPERATIONS[state ?? ''];
  const { Progressing, Manageable } = conditionsOf(host.status?.conditions);
  return {
    ...factOf(host, source),
    state,
    since: momentOf(operation && host.status?.operationHistory?.[operation]?.start),
    consumer: textOf(host.spec?.consumerRef?.name),
    error: textOf(host.status?.errorMessage) ?? textOf(host.status?.errorType),
    waiting: Progressing?.message,
    outage: Manageable?.reason === PROVISIONER_UNAVAILABLE ? Manageable.message : undefined,
  };
}

/** The node in a request's common name. In DER, the byte before a short string is its length. */
function requestedNode(request: string): string | undefined {
  const der = Buffer.from(
    Buffer.from(request, 'base64')
      .toString('latin1')
      .replace(/-----[^-]+-----/g, ''),
    'base64',
  );
  const at = der.indexOf(NODE_USER_PREFIX);
  return at < 1 ? undefined : der.toString('utf8', at + NODE_USER_PREFIX.length, at + (der[at - 1] ?? 0));
}

/** What a request is for. Old clusters show no signer, but there a Node asks for its serving certificate by itself. */
export function csrUse(signer: string | undefined, requestor: string): CsrFact['use'] {
  if (signer === Signer.kubeletClient) return 'client';
  if (signer === Signer.kubeletServing) return 'serving';
  if (signer !== undefined && !signer.endsWith('legacy-unknown')) return 'other';
  if (requestor.startsWith(NODE_USER_PREFIX)) return 'serving';
  return /bootstrap/.test(requestor) ? 'client' : 'other';
}

function csrState({ status }: CertificateSigningRequest): CsrFact['state'] {
  if (isTrue(status?.conditions, 'Denied') || isTrue(status?.conditions, 'Failed')) return 'denied';
  if (status?.certificate) return 'issued';
  return findCondition(status?.conditions, 'Approved') ? 'approved' : 'pending';
}

export function csrFact(csr: CertificateSigningRequest, source: string): CsrFact {
  const requestor = textOf(csr.spec.username) ?? '';
  return {
    ...factOf(csr, source),
    use: csrUse(textOf(csr.spec.signerName), requestor),
    state: csrState(csr),
    node: requestor.startsWith(NODE_USER_PREFIX)
      ? requestor.slice(NODE_USER_PREFIX.length)
      : requestedNode(textOf(csr.spec.request) ?? ''),
    refused: textOf(csr.metadata.annotations?.[Annotation.refused]),
  };
}
