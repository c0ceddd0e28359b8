import { Namespaces } from '../../api/resources.ts';
import type { Controller } from '../../kube/controller.ts';
import type { LocalPlatform } from '../../providers/local/driver.ts';
import { wanted } from '../runtime/keep-applied.ts';
import { broken, type Check, type Operator, working } from '../runtime/operator.ts';
import { STORAGE_NAMESPACE } from './folder-jobs.ts';
import { type StorageClass, StorageClasses } from './kinds.ts';
import { lostVolumes } from './lost-volumes.ts';
import { provisioner } from './provisioner.ts';
import { reclaimer } from './reclaimer.ts';
import { PROVISIONER } from './rules.ts';
import { PERMISSIONS } from './permissions.ts';

const CLASS = 'local';
const IS_DEFAULT = 'storageclass.kubernetes.io/is-default-class';
const CHECK = 'DefaultStorageClass';

const isDefault = ({ metadata }: StorageClass): boolean => metadata.annotations?.[IS_DEFAULT] === 'true';

/** The class is made if it is missing, and otherwise left alone: which class is the default is the user's choice. */
const defaultClass: Controller = {
  name: 'StorageClass',
  setup: ({ client, cache, watch, enqueue }) => {
    const classes = watch(cache.informer(StorageClasses), () => [CLASS]);
    enqueue(CLASS);
    return async () => {
      if (classes.get(CLASS)) return undefined;
      const annotations = { [IS_DEFAULT]: String(!classes.list().some(isDefault)) };
      const settings = { provisioner: PROVISIONER, reclaimPolicy: 'Delete', volumeBindingMode: 'WaitForFirstConsumer' };
      classes.assume(await client.create(StorageClasses, { metadata: { name: CLASS, annotations }, ...settings }));
      return undefined;
    };
  },
};

const classCheck: Check = {
  name: CHECK,
  setup: ({ cache, watch }) => {
    const classes = watch(cache.informer(StorageClasses));
    return () => {
      if (!classes.get(CLASS)) return broken('NoStorageClass', `StorageClass ${CLASS} does not exist`);
      const defaults = classes.list().filter(isDefault);
      return defaults.length === 0
        ? working('NoDefault', `No StorageClass is the default: a claim has to name one, such as ${CLASS}`)
        : working(
            'AsExpected',
            `The default StorageClass is ${defaults.map(({ metadata }) => metadata.name).join(', ')}`,
          );
    };
  },
};

export function storageOperator(nodes: LocalPlatform['nodes'] | undefined): Operator {
  if (nodes !== 'real') {
    const why = nodes ? 'simulated nodes have no disks' : 'volumes are made only on nodes that Slipway made';
    const idle = working('NoStorage', `No default StorageClass: ${why}`);
    return {
      name: 'storage',
      permissions: [],
      manifests: [],
      controllers: [],
      checks: [{ name: CHECK, setup: () => () => idle }],
    };
  }
  // The pods that make and remove folders mount one of their node's.
  const labels = { 'pod-security.kubernetes.io/enforce': 'privileged' };
  return {
    name: 'storage',
    permissions: PERMISSIONS,
    manifests: [wanted(Namespaces, { name: STORAGE_NAMESPACE, labels })],
    controllers: [defaultClass, provisioner, reclaimer, lostVolumes],
    checks: [classCheck],
  };
}
