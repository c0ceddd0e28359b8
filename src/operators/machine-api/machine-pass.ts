import { type Condition, setConditions } from '../../api/conditions.ts';
import type { Scheduler } from '../../api/config.ts';
import type { Node, Secret } from '../../api/core.ts';
import type { Machine, MachineStatus } from '../../api/machine.ts';
import { Machines } from '../../api/resources.ts';
import type { Environment } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import { sameJson, writeStatus } from '../../kube/write-status.ts';
import type { Provider } from '../../providers/provider.ts';
import { timestamp } from '../../system/duration.ts';

/** What a pass over one Machine works with. */
export interface MachineContext extends Environment {
  readonly provider: Provider;
  readonly machines: Informer<Machine>;
  readonly nodes: Informer<Node>;
  readonly tokens: Informer<Secret>;
  readonly schedulers: Informer<Scheduler>;
}

export function met(type: string, message?: string): Condition {
  return { type, status: 'True', message };
}

export function unmet(type: string, reason: string, message: string, severity = 'Warning'): Condition {
  return { type, status: 'False', reason, message, severity };
}

export function hookCondition(machine: Machine, type: 'Drainable' | 'Terminable'): Condition {
  const stage = type === 'Drainable' ? 'preDrain' : 'preTerminate';
  const hooks = machine.spec?.lifecycleHooks?.[stage] ?? [];
  if (hooks.length === 0) return met(type);
  return unmet(
    type,
    'HookPresent',
    `Held by ${stage} hook ${hooks.map(({ name, owner }) => `${name} (owner ${owner})`).join(', ')}`,
  );
}

/** Writes the given fields and conditions over the Machine's status, if that changes anything. */
export function report(
  { client, machines }: MachineContext,
  machine: Machine,
  fields: Omit<MachineStatus, 'conditions'>,
  updates: readonly Condition[],
): Promise<Machine> {
  const now = Date.now();
  const hooks = [hookCondition(machine, 'Drainable'), hookCondition(machine, 'Terminable')];
  const status = {
    ...machine.status,
    ...fields,
    conditions: setConditions(machine.status?.conditions, [...hooks, ...updates], now),
  };
  return writeStatus(
    client,
    machines,
    machine,
    sameJson(status, machine.status) ? status : { ...status, lastUpdated: timestamp(now) },
  );
}

/** Patches the Machine, unless it has changed since it was read. */
export async function amend(
  { client, machines }: MachineContext,
  machine: Machine,
  patch: { metadata?: object; spec?: object },
): Promise<Machine> {
  const metadata = { ...patch.metadata, resourceVersion: machine.metadata.resourceVersion };
  return machines.assume(await client.patch(Machines, machine.metadata, { ...patch, metadata }));
}
