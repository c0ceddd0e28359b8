import type { Condition } from '../../api/conditions.ts';
import type { Machine } from '../../api/machine.ts';
import { isProvisioned } from '../../api/machine-state.ts';
import { controllerOf } from '../../api/meta.ts';
import { Annotation, Label } from '../../api/names.ts';
import { Nodes } from '../../api/resources.ts';
import { UNTRACKED } from '../../kube/client.ts';
import type { Outcome } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import { type Instance, InvalidConfiguration } from '../../providers/provider.ts';
import { messageOf } from '../../system/errors.ts';
import { settlingTime } from '../runtime/new-node.ts';
import { tokenFor } from './join-tokens.ts';
import { findLink } from './link.ts';
import { amend, type MachineContext, met, report, unmet } from './machine-pass.ts';
import { nodePatch } from './node-metadata.ts';

/** Takes a Machine that is not being deleted as far as it can go: to an instance, and on to a Node. */
export async function provision(context: MachineContext, machine: Machine): Promise<Outcome> {
  if (machine.status?.phase === 'Failed') return undefined;
  let instance: Instance | undefined;
  try {
    instance =
      (await context.provider.find(machine)) ?? (isProvisioned(machine) ? undefined : await create(context, machine));
  } catch (error) {
    if (error instanceof InvalidConfiguration)
      return fail(context, machine, error.code, 'InstanceNotCreated', error.message);
    const exists = isProvisioned(machine)
      ? { type: 'InstanceExists', status: 'Unknown', reason: 'ErrorCheckingProvider', message: messageOf(error) }
      : unmet('InstanceExists', 'CreateFailed', messageOf(error));
    await report(context, machine, { phase: machine.status?.phase ?? 'Provisioning' }, [exists]);
    throw error;
  }
  if (!instance) return fail(context, machine, undefined, 'InstanceMissing', "can't find created instance");
  return link(context, await describe(context, machine, instance), instance);
}

function create({ provider, client, tokens }: MachineContext, machine: Machine): Promise<Instance> {
  if (!machine.metadata.labels?.[Label.cluster])
    throw new InvalidConfiguration(`the label ${Label.cluster} is required`);
  return provider.create(machine, () => tokenFor(client, tokens, machine));
}

/** Failed is final: only deleting the Machine gets past it. */
async function fail(
  context: MachineContext,
  machine: Machine,
  errorReason: string | undefined,
  reason: string,
  errorMessage: string,
): Promise<undefined> {
  const marked = await amend(context, machine, {
    metadata: { annotations: { [Annotation.instanceState]: 'Unknown' } },
  });
  await report(context, marked, { phase: 'Failed', errorReason, errorMessage }, [
    unmet('InstanceExists', reason, errorMessage, 'Error'),
  ]);
  recordEvent(context, machine, { type: 'Warning', reason: errorReason ?? reason, message: errorMessage });
}

/** Puts the instance's ID, type, place and state where `oc get machines` shows them. */
async function describe(context: MachineContext, machine: Machine, instance: Instance): Promise<Machine> {
  const { metadata, spec, status } = machine;
  const { providerID, type, region, zone, state } = instance;
  const labels = { [Label.instanceType]: type, [Label.region]: region, [Label.zone]: zone };
  const annotations = { [Annotation.instanceState]: state };
  if (holds(spec, { providerID }) && holds(metadata.labels, labels) && holds(metadata.annotations, annotations))
    return machine;
  // Only its set has written a set's new Machine, so the record of who owns which field says nothing.
  // Without it, each later write costs the server a third less.
  const isFresh = metadata.generateName && controllerOf(machine) && !status;
  return amend(context, machine, {
    metadata: { labels, annotations, ...(isFresh ? UNTRACKED : {}) },
    spec: { providerID },
  });
}

/** Whether each value that is known is there already. */
function holds(actual: Record<string, unknown> | undefined, known: Record<string, string | undefined>): boolean {
  return Object.entries(known).every(([key, value]) => value === undefined || actual?.[key] === value);
}

function readiness({ state, message }: Instance): Condition {
  if (state === 'running') return met('InstanceReady');
  if (state === 'starting') return unmet('InstanceReady', 'Starting', message ?? 'The instance is starting', 'Info');
  if (state === 'stopped') return unmet('InstanceReady', 'PoweredOff', message ?? 'The instance is powered off');
  return unmet('InstanceReady', 'BootFailed', message ?? 'The instance did not boot', 'Error');
}

async function link(context: MachineContext, machine: Machine, instance: Instance): Promise<Outcome> {
  const { client, nodes, machines, schedulers } = context;
  const addresses = [...instance.addresses];
  const addressed = { ...machine, status: { ...machine.status, addresses } };
  const unlinkedPhase = isProvisioned(addressed) ? 'Provisioned' : 'Provisioning';
  const conditions = [met('InstanceExists'), readiness(instance)];
  // A Node that matches a host which has yet to start is left from that host's last life.
  if (instance.state === 'starting' && !machine.status?.nodeRef) {
    await report(context, machine, { phase: unlinkedPhase, addresses }, conditions);
    return undefined;
  }

  const found = findLink(addressed, nodes, machines);
  const { node } = found;
  const after = node && machine.status?.phase === 'Provisioned' ? settlingTime(node, Date.now()) : 0;
  if (after > 0) return { after };
  const nodeRef = node ? { kind: 'Node', name: node.metadata.name, uid: node.metadata.uid } : machine.status?.nodeRef;
  // The Node comes first, so that a Running Machine's Node always has its role.
  const patch = node && nodePatch(node, machine, schedulers.list()[0]?.spec.mastersSchedulable ?? false);
  if (node && patch) nodes.assume(await client.patch(Nodes, node.metadata, patch));
  const linked = found.node
    ? met('NodeLinked')
    : unmet('NodeLinked', found.reason, found.message, found.reason === 'NoNode' ? 'Info' : 'Warning');
  await report(context, machine, { phase: nodeRef ? 'Running' : unlinkedPhase, addresses, nodeRef }, [
    ...conditions,
    linked,
  ]);
  return undefined;
}
