// What a volume is: a folder on the node that the scheduler chose for the claim's first pod.
import type { Node } from '../../api/core.ts';
import type { Claim, StorageClass, Volume } from './kinds.ts';

export const PROVISIONER = 'slipway.io/local';
export const VOLUMES_FOLDER = '/var/lib/slipway/volumes';
/** Set on a claim by the scheduler, and copied to its volume. */
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
/** Keeps a volume that is deleted before its claim, until its folder has been dealt with. */
export const FINALIZER = 'slipway.io/volume-folder';
const PROVISIONED_BY = 'pv.kubernetes.io/provisioned-by';
const HOSTNAME = 'kubernetes.io/hostname';
const SINGLE_NODE_MODES = ['ReadWriteOnce', 'ReadWriteOncePod'];

export function volumeNameOf({ metadata }: Claim): string {
  return `pvc-${metadata.uid}`;
}

export function folderOf(volumeName: string): string {
  return `${VOLUMES_FOLDER}/${volumeName}`;
}

export function nodeNameOf({ metadata }: Claim | Volume): string | undefined {
  return metadata.annotations?.[SELECTED_NODE];
}

/** Everything that the claim and its class ask for and that a folder cannot give. */
export function refusalsOf({ spec }: Claim, storageClass: StorageClass): string[] {
  const { volumeBindingMode, parameters = {}, mountOptions = [] } = storageClass;
  const inClass = `StorageClass ${storageClass.metadata.name}`;
  const shared = (spec.accessModes ?? []).filter((mode) => !SINGLE_NODE_MODES.includes(mode));
  const reasons: [unknown, string][] = [
    [spec.volumeMode === 'Block', 'volumeMode Block is not supported: a volume is a folder'],
    [shared.length > 0, `${shared.join(' and ')} is not supported: a volume is on one node, so use ReadWriteOnce`],
    [spec.selector, 'a selector is not supported: it can match only a volume that exists already'],
    [spec.dataSourceRef, 'a dataSource is not supported: a volume starts empty'],
    [spec.volumeAttributesClassName, 'volumeAttributesClassName is not supported'],
    [volumeBindingMode !== 'WaitForFirstConsumer', `${inClass} must have volumeBindingMode WaitForFirstConsumer`],
    [Object.keys(parameters).length > 0, `${inClass} has parameters, and ${PROVISIONER} takes none`],
    [mountOptions.length > 0, `${inClass} has mountOptions, and a folder takes none`],
  ];
  return reasons.flatMap(([applies, reason]) => (applies ? [reason] : []));
}

export function volumeFor(claim: Claim, storageClass: StorageClass, { metadata: node }: Node): Volume {
  const name = volumeNameOf(claim);
  const onNode = { key: HOSTNAME, operator: 'In', values: [node.labels?.[HOSTNAME] ?? node.name] };
  return {
    metadata: {
      name,
      finalizers: [FINALIZER],
      annotations: { [PROVISIONED_BY]: PROVISIONER, [SELECTED_NODE]: node.name },
    },
    spec: {
      storageClassName: storageClass.metadata.name,
      persistentVolumeReclaimPolicy: storageClass.reclaimPolicy,
      accessModes: claim.spec.accessModes,
      capacity: { storage: claim.spec.resources?.requests?.storage },
      claimRef: { namespace: claim.metadata.namespace, name: claim.metadata.name, uid: claim.metadata.uid },
      local: { path: folderOf(name) },
      nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [onNode] }] } },
    },
  };
}

/** Whether the volume's data is to be destroyed. A copy of a volume under another name does not own the folder. */
export function isToBeWiped({ metadata, spec, status }: Volume): boolean {
  const isOurs = metadata.annotations?.[PROVISIONED_BY] === PROVISIONER && spec.local?.path === folderOf(metadata.name);
  return isOurs && status?.phase === 'Released' && spec.persistentVolumeReclaimPolicy === 'Delete';
}
