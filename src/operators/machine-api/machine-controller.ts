import type { Node } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { MACHINE_FINALIZER } from '../../api/machine-state.ts';
import { keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { Nodes, Schedulers } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Provider } from '../../providers/provider.ts';
import { decommission } from './decommission.ts';
import { joinTokens, machinesOf } from './join-tokens.ts';
import { machineKeys, machinesByNode, nodeKeys } from './link.ts';
import { amend, type MachineContext } from './machine-pass.ts';
import { provision } from './provision.ts';

/** The only writer of a Machine's status: it makes the instance, links the Node, and takes both away again. */
export function machineController(provider: Provider): Controller {
  return {
    name: 'Machine',
    concurrency: 32,
    setup: (environment) => {
      const { cache, watch, enqueue, signal } = environment;
      const machines = machinesOf(cache);
      const keys = (found: readonly Machine[]): string[] => found.map(({ metadata }) => keyOf(metadata));
      const sharing = (evidence: readonly string[]): Machine[] =>
        evidence.flatMap((key) => machines.find(machineKeys, key));
      const concerned = (node: Node): string[] =>
        keys([...machines.find(machinesByNode, node.metadata.name), ...sharing(nodeKeys(node))]);

      // A Machine that shares an address with this one may have been waiting for the tie to break.
      watch(machines, (machine) => keys([machine, ...sharing(machineKeys(machine))]));
      const context: MachineContext = {
        ...environment,
        provider,
        machines,
        nodes: watch(cache.informer(Nodes), concerned),
        tokens: watch(joinTokens(cache), () => []),
        schedulers: watch(cache.one(Schedulers, { name: 'cluster' }), () =>
          keys(machines.list().filter((machine) => roleOf(machine) === 'master')),
        ),
      };
      provider.watch((name) => enqueue(keyOf({ namespace: MACHINE_NAMESPACE, name })), signal);

      return async (key) => {
        const machine = machines.get(key);
        if (!machine) return undefined;
        if (machine.metadata.deletionTimestamp) return decommission(context, machine);
        const { finalizers = [] } = machine.metadata;
        const held = finalizers.includes(MACHINE_FINALIZER)
          ? machine
          : await amend(context, machine, { metadata: { finalizers: [...finalizers, MACHINE_FINALIZER] } });
        return provision(context, held);
      };
    },
  };
}
