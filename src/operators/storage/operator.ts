import type { Release } from '../../release/releases.ts';
import { type Operator, working } from '../runtime/operator.ts';

export function storageOperator(_release: Release, nodes: 'simulated' | 'real' | undefined): Operator {
  const idle = working('NoStorage', `No default StorageClass: there is no storage for ${nodes ?? 'these'} nodes`);
  return {
    name: 'storage',
    manifests: [],
    controllers: [],
    checks: [{ name: 'DefaultStorageClass', setup: () => () => idle }],
  };
}
