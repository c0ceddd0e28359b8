// How the operators and a host talk about updates: through annotations on the host's Node.
import type { KubeObject } from './meta.ts';

const CONFIG = 'machineconfiguration.openshift.io/';
const RELEASE = 'release.slipway.io/';

/** OpenShift's annotations. The last two are on a rendered MachineConfig. */
export const Config = {
  current: `${CONFIG}currentConfig`,
  desired: `${CONFIG}desiredConfig`,
  /** `Done`, `Working`, `Rebooting`, `Degraded` or `Unreconcilable`. */
  state: `${CONFIG}state`,
  reason: `${CONFIG}reason`,
  /** The host asks with `drain-<config>` or `uncordon-<config>`, and has been served once the two are equal. */
  desiredDrain: `${CONFIG}desiredDrain`,
  appliedDrain: `${CONFIG}lastAppliedDrain`,
  version: `${CONFIG}release-image-version`,
  renderedBy: `${CONFIG}generated-by-controller-version`,
} as const;

/** On a MachineConfigPool: the share of a batch that may fail before the pool stops. */
export const MAX_FAIL_PERCENTAGE = 'slipway.io/max-fail-percentage';

export const CONTROL_PLANE_PARTS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'] as const;
/** What a host updates without a drain. `slipway` has a revision, and the others have their release's version. */
export type Part = 'slipway' | (typeof CONTROL_PLANE_PARTS)[number];

export const Handover = {
  current: (part: Part) => `${RELEASE}current-${part}`,
  desired: (part: Part) => `${RELEASE}desired-${part}`,
  /** Why the host went back from the part that was desired. It does not try again until this is removed. */
  failure: `${RELEASE}failure`,
  /** `<release>@<attempt>`: a release that the host is asked to verify. */
  offer: `${RELEASE}offer`,
  /** The offer that the host has looked at, and what is wrong with it, if anything. */
  answered: `${RELEASE}answered`,
  refusal: `${RELEASE}refusal`,
} as const;

/** The reason of the ClusterVersion's Failing condition while a host reports a failure. */
export const HOST_UPDATE_FAILED = 'HostUpdateFailed';

export function annotationOf(object: KubeObject, key: string): string | undefined {
  return object.metadata.annotations?.[key] || undefined;
}

export function hasFailedConfig(node: KubeObject): boolean {
  return ['Degraded', 'Unreconcilable'].includes(annotationOf(node, Config.state) ?? '');
}

/** Whether the node has its desired configuration and nothing left to do about it. */
export function isConfigured(node: KubeObject): boolean {
  const [current, desired] = [annotationOf(node, Config.current), annotationOf(node, Config.desired)];
  return current === desired && annotationOf(node, Config.state) === 'Done';
}
