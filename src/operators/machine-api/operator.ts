import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Csrs, MachineSets, Machines, Nodes } from '../../api/resources.ts';
import { snapshotOf } from '../../evidence/objects/snapshot-of.ts';
import { judge } from '../../health/judge.ts';
import type { Provider } from '../../providers/provider.ts';
import { SECOND } from '../../system/duration.ts';
import { type Check, type Operator, working } from '../runtime/operator.ts';
import { healthCheckController } from './health-check-controller.ts';
import { joinTokenController, machinesOf } from './join-tokens.ts';
import { machineController } from './machine-controller.ts';
import { machineSetController } from './machine-set-controller.ts';
import { PERMISSIONS } from './permissions.ts';

export const MACHINE_API = 'machine-api';

/** Asks the health rules about the machines, so that the operator and the installer can never disagree. */
const machinesCheck: Check = {
  name: 'Machines',
  setup: ({ cache, watch }) => {
    const machines = watch(machinesOf(cache));
    const sets = watch(cache.informer(MachineSets, { namespace: MACHINE_NAMESPACE }));
    const nodes = watch(cache.informer(Nodes));
    const csrs = watch(cache.informer(Csrs));
    return async () => {
      if (machines.size === 0 && sets.size === 0) return working('NoMachines', 'No Machine or MachineSet exists');
      const snapshot = snapshotOf([
        [Machines, machines.list()],
        [MachineSets, sets.list()],
        [Nodes, nodes.list()],
        [Csrs, csrs.list()],
      ]);
      // The machine-config operator answers for a node's configuration.
      const asMachines = snapshot.nodes.map((node) => ({ ...node, configState: undefined, configReason: undefined }));
      const { verdict, causes } = judge({ ...snapshot, nodes: asMachines }, { now: Date.now() });
      const fine = working('Reconciling', 'Machines and MachineSets are being reconciled');
      if (verdict === 'healthy') return fine;
      const finding = {
        status: true,
        reason: causes[0]?.code ?? 'MachinesMissing',
        message: causes
          .slice(0, 5)
          .map(({ message }) => message)
          .join('\n'),
      };
      // What is only slow becomes a fault with time alone.
      return { ...fine, [verdict === 'progressing' ? 'progressing' : 'degraded']: finding, after: 30 * SECOND };
    };
  },
};

export function machineApiOperator(provider: Provider, machinesSince?: number): Operator {
  return {
    name: MACHINE_API,
    permissions: PERMISSIONS,
    manifests: [],
    controllers: [
      machineController(provider),
      machineSetController(machinesSince),
      joinTokenController,
      healthCheckController,
    ],
    checks: [machinesCheck],
  };
}
