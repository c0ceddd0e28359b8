// Kubernetes' storage kinds, as far as this operator reads and writes them.
import type { KubeObject, Labels, ObjectMeta } from '../../api/meta.ts';
import { clusterScoped, namespaced } from '../../api/resources.ts';

export interface StorageClass extends KubeObject {
  provisioner: string;
  reclaimPolicy?: string;
  volumeBindingMode?: string;
  parameters?: Labels;
  mountOptions?: string[];
}

export interface Claim extends KubeObject {
  spec: {
    storageClassName?: string;
    volumeName?: string;
    volumeMode?: string;
    accessModes?: string[];
    resources?: { requests?: Labels };
    selector?: object;
    dataSourceRef?: object;
    volumeAttributesClassName?: string;
  };
}

export interface Volume extends KubeObject {
  spec: {
    persistentVolumeReclaimPolicy?: string;
    local?: { path: string };
    claimRef?: ObjectMeta;
    [field: string]: unknown;
  };
  status?: { phase?: string };
}

export const StorageClasses = clusterScoped<StorageClass>('storage.k8s.io/v1', 'StorageClass', 'storageclasses');
export const Claims = namespaced<Claim>('v1', 'PersistentVolumeClaim');
export const Volumes = clusterScoped<Volume>('v1', 'PersistentVolume');
