// Brings restored Machines into line with the instances that exist now, while no operator runs. It deletes no instance.
import type { Machine } from '../../api/machine.ts';
import { Annotation, Label, MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, Nodes } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import type { Client } from '../../kube/client.ts';
import { timestamp } from '../../system/duration.ts';
import type { Log } from '../../system/log.ts';
import { forgetMachine } from '../forget-machine.ts';

/** An instance that has outlived the old control plane. */
export interface Survivor {
  /** A Machine for it, should the backup have none. */
  readonly machine: Machine;
  readonly hostname: string;
  readonly nodeKind: string;
}

export interface Comparison {
  readonly kept: readonly Machine[];
  /** Machines whose instance is gone, each with the name to make it again under, unless it was being deleted. */
  readonly lost: readonly { readonly machine: Machine; readonly remakeAs?: string }[];
  /** Instances made since the backup. */
  readonly strays: readonly Survivor[];
}

/** `founder` names the fresh host that has the restored data. It takes the place of the master with its name or index. */
export function compare(machines: readonly Machine[], survivors: readonly Survivor[], founder?: string): Comparison {
  const nameOf = ({ metadata }: Machine): string => metadata.name;
  const [restored, alive] = [new Set(machines.map(nameOf)), new Set(survivors.map(({ machine }) => nameOf(machine)))];
  const gone = machines.filter((machine) => !alive.has(nameOf(machine)));
  const staying = gone.filter(({ metadata }) => !metadata.deletionTimestamp);
  const masters = founder === undefined ? [] : staying.filter((machine) => roleOf(machine) === 'master');
  const replaced =
    masters.find((machine) => nameOf(machine) === founder) ??
    masters.find((machine) => nameOf(machine).endsWith('-0')) ??
    masters[0];
  return {
    kept: machines.filter((machine) => alive.has(nameOf(machine))),
    lost: gone.map((machine) => ({
      machine,
      remakeAs: machine === replaced ? founder : staying.includes(machine) ? nameOf(machine) : undefined,
    })),
    strays: survivors.filter(({ machine }) => !restored.has(nameOf(machine))),
  };
}

/** It is a new object, since every deadline for a Machine to join counts from its creation. */
async function remake(client: Client, { metadata, spec }: Machine, name: string): Promise<void> {
  const { namespace, labels, annotations, ownerReferences } = metadata;
  await client.createAtOnce(Machines, {
    metadata: { namespace, name, labels, annotations, ownerReferences },
    spec: { ...spec, providerID: undefined },
  });
}

/** What was wrong with a Node then says nothing of now, so a health check's clock starts again. */
export async function restartClocks(client: Client, kept: readonly Machine[]): Promise<void> {
  const names = new Set(kept.map(({ status }) => status?.nodeRef?.name));
  const lastTransitionTime = timestamp(Date.now());
  for (const { metadata, status } of (await client.list(Nodes)).items) {
    const troubles = status?.conditions?.filter(({ type, status }) => status !== (type === 'Ready' ? 'True' : 'False'));
    if (!names.has(metadata.name) || !troubles?.length) continue;
    const conditions = status?.conditions?.map((condition) => ({ ...condition, lastTransitionTime }));
    await client.patch(Nodes, metadata, { status: { conditions } }, 'status');
  }
}

/** Its kubelet has its certificates already, and will ask for none. */
async function adopt(client: Client, { machine, hostname, nodeKind }: Survivor): Promise<void> {
  const metadata = {
    name: hostname,
    labels: { [Label.nodeKind]: nodeKind },
    annotations: { [Annotation.servingCertificate]: 'from-before-the-restore' },
  };
  await client.apply(Nodes, { metadata, spec: { providerID: machine.spec?.providerID } });
  await client.createAtOnce(Machines, machine);
}

function tell({ kept, lost, strays }: Comparison, log: Log): void {
  const remade = lost.flatMap(({ remakeAs }) => remakeAs ?? []);
  log.info(`Compared the Machines with their instances: ${kept.length} still have theirs`);
  if (remade.length > 0) log.info(`These get fresh hosts: ${remade.join(', ')}`);
  const names = strays.map(({ machine }) => machine.metadata.name).join(', ');
  if (names)
    log.warn(
      `These hosts were made after the backup. Each has a Machine again, in no set; delete those that you do not want: ${names}`,
    );
}

export async function reconcileMachines(
  client: Client,
  survivors: readonly Survivor[],
  founder: string | undefined,
  log: Log,
): Promise<Comparison> {
  const { items } = await client.list(Machines, { namespace: MACHINE_NAMESPACE });
  const comparison = compare(items, survivors, founder);
  for (const { machine } of comparison.lost) await forgetMachine(client, machine);
  for (const { machine, remakeAs } of comparison.lost)
    if (remakeAs !== undefined) await remake(client, machine, remakeAs);
  for (const stray of comparison.strays) await adopt(client, stray);
  await restartClocks(client, comparison.kept);
  tell(comparison, log);
  return comparison;
}
