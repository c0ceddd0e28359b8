import type { Machine } from '../../api/machine.ts';
import { Machines } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';

const HOOK = { name: 'EtcdQuorumOperator', owner: 'clusteroperator/etcd' };
/** A Machine that skips its drain skips its preDrain hooks too, so the instance is held as well. */
const STAGES = ['preDrain', 'preTerminate'] as const;

export function hasHook({ spec }: Machine): boolean {
  return STAGES.every((stage) =>
    spec?.lifecycleHooks?.[stage]?.some(({ name, owner }) => name === HOOK.name && owner === HOOK.owner),
  );
}

function hasTrace({ spec }: Machine): boolean {
  return STAGES.some((stage) => spec?.lifecycleHooks?.[stage]?.some(({ name }) => name === HOOK.name));
}

/** Puts the quorum hook on the Machine or takes it off, and leaves others' hooks as they are. */
export async function setHook(client: Client, machine: Machine, wanted: boolean): Promise<Machine> {
  if (wanted ? hasHook(machine) : !hasTrace(machine)) return machine;
  const stages = STAGES.map((stage) => {
    const others = machine.spec?.lifecycleHooks?.[stage]?.filter(({ name }) => name !== HOOK.name) ?? [];
    return [stage, wanted ? [...others, HOOK] : others] as const;
  });
  return client.patch(Machines, machine.metadata, {
    metadata: { resourceVersion: machine.metadata.resourceVersion },
    spec: { lifecycleHooks: Object.fromEntries(stages) },
  });
}
