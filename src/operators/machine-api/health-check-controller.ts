import { type Condition, setConditions } from '../../api/conditions.ts';
import type { Machine, MachineHealthCheck } from '../../api/machine.ts';
import { controllerOf, keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { MachineHealthChecks, Machines, Nodes } from '../../api/resources.ts';
import { matches } from '../../api/selector.ts';
import type { Controller } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { rest } from '../runtime/rest.ts';
import { ailmentOf, unhealthyLimit } from './health-check-rules.ts';
import { machinesOf } from './join-tokens.ts';
import { met, unmet } from './machine-pass.ts';

const PAUSED = 'cluster.x-k8s.io/paused';
const ALLOWED = 'RemediationAllowed';

function permission(check: MachineHealthCheck, unhealthy: readonly Machine[], total: number, limit: number): Condition {
  if (PAUSED in (check.metadata.annotations ?? {}))
    return unmet(ALLOWED, 'Paused', `it has the annotation ${PAUSED}`, 'Info');
  if (unhealthy.length <= limit) return met(ALLOWED);
  const names = unhealthy.map(({ metadata }) => metadata.name).sort();
  const counts = `${names.length} of ${total} Machines are unhealthy or starting, and maxUnhealthy allows ${limit}`;
  return unmet(ALLOWED, 'TooManyUnhealthy', `${counts} (${names.slice(0, 10).join(', ')})`);
}

/** Deletes unhealthy Machines, for their owners to replace, unless so many are unhealthy that deleting would not help. */
export const healthCheckController: Controller = {
  name: 'MachineHealthCheck',
  setup: (context) => {
    const { client, cache, watch } = context;
    const checks = watch(cache.informer(MachineHealthChecks, { namespace: MACHINE_NAMESPACE }));
    const all = (): string[] => checks.list().map(({ metadata }) => keyOf(metadata));
    const machines = watch(machinesOf(cache), all);
    const nodes = watch(cache.informer(Nodes), all);
    const passedOver = new Set<string | undefined>();

    async function remediate(machine: Machine, why: string): Promise<void> {
      if (controllerOf(machine)) {
        const held = await client.delete(Machines, machine.metadata);
        if (held) machines.assume(held);
        recordEvent(context, machine, { type: 'Normal', reason: 'MachineDeleted', message: `Deleted, since ${why}` });
      } else if (!passedOver.has(machine.metadata.uid)) {
        passedOver.add(machine.metadata.uid);
        const message = `Not deleted although ${why}, since nothing would replace it`;
        recordEvent(context, machine, { type: 'Warning', reason: 'SkippedNoController', message });
      }
    }

    return async (key) => {
      const check = checks.get(key);
      if (!check) return undefined;
      const { spec = {} } = check;
      const targets = machines.list().filter(({ metadata }) => matches(spec.selector ?? {}, metadata.labels));
      const ailing = targets.flatMap((machine) => {
        const ailment = ailmentOf(machine, nodes.get(machine.status?.nodeRef?.name ?? ''), spec);
        return ailment ? { machine, ...ailment } : [];
      });
      const limit = unhealthyLimit(spec, targets.length);
      const allowed = permission(
        check,
        ailing.map(({ machine }) => machine),
        targets.length,
        limit,
      );
      const now = Date.now();
      await writeStatus(client, checks, check, {
        expectedMachines: targets.length,
        currentHealthy: targets.length - ailing.length,
        remediationsAllowed: Math.max(0, limit - ailing.length),
        conditions: setConditions(check.status?.conditions, [allowed], now),
      });
      const due = allowed.status === 'True' ? ailing.filter(({ dueAt }) => dueAt <= now) : [];
      for (const { machine, why } of due) await remediate(machine, why);

      await rest(context);
      const next = Math.min(...ailing.map(({ dueAt }) => dueAt).filter((dueAt) => dueAt > now));
      return next < Infinity ? { after: next - Date.now() } : undefined;
    };
  },
};
