import type { EvidenceSink } from '../evidence/sink.ts';
import type { Connection } from '../kube/connection.ts';
import { AgentClient, type MasterStatus } from '../node/control-plane/agent-client.ts';
import { masterAddresses as localMasters } from '../providers/local/addressing.ts';
import { messageOf } from '../system/errors.ts';
import { fullDisk } from '../system/full-disk.ts';
import { LOOPBACK } from '../system/ports.ts';
import { ClusterDirectory, isLocal } from './directory.ts';
import { masterAddresses } from './manifests.ts';

export interface MasterAgents {
  readonly client: AgentClient;
  readonly hosts: readonly string[];
}

export interface Witness {
  readonly host: string;
  readonly status: MasterStatus;
}

export interface Testimony {
  /** Those that reach the most members come first. */
  readonly witnesses: readonly Witness[];
  /** Why each of the other agents did not answer. */
  readonly silences: readonly string[];
}

/** The agents of the directory's real masters, as an administrator reaches them. Any other directory has none. */
export async function masterAgents(
  dir: ClusterDirectory,
  admin: Connection,
  signal: AbortSignal,
): Promise<MasterAgents> {
  const record = await dir.read();
  if (record && !isLocal(record)) return { client: new AgentClient(admin, signal), hosts: masterAddresses(record) };
  const port = record?.ports.agents;
  const client = new AgentClient({ ...admin, proxyUrl: port ? `http://${LOOPBACK}:${port}` : undefined }, signal);
  return { client, hosts: port ? localMasters(await dir.platform.instances.all()) : [] };
}

export function reach({ members }: MasterStatus): number {
  return members.filter(({ learner, error }) => !learner && error === undefined).length;
}

export async function askAgents({ client, hosts }: MasterAgents): Promise<Testimony> {
  const answers = await Promise.all(
    hosts.map((host) => client.status(host).then((status) => ({ host, status }), messageOf)),
  );
  return {
    witnesses: answers.filter((answer) => typeof answer !== 'string').sort((a, b) => reach(b.status) - reach(a.status)),
    silences: answers.filter((answer) => typeof answer === 'string'),
  };
}

/** If the best connected master does not reach a majority, none does, so its view of the members is the evidence. */
export async function readAgents(path: string, admin: Connection, sink: EvidenceSink): Promise<void> {
  const dir = new ClusterDirectory(path);
  const record = await dir.read();
  const full = record && isLocal(record) && (await fullDisk(dir.path));
  if (full) sink.text(`level=fatal msg=${full.message}`, dir.path);
  const agents = await masterAgents(dir, admin, new AbortController().signal);
  const { witnesses, silences } = await askAgents(agents);
  const [best] = witnesses;
  const voters = best?.status.members.filter(({ learner }) => !learner) ?? [];
  for (const { name, error } of voters) {
    const quote = `${name} ${error === undefined ? 'answers' : `does not answer: ${error}`}`;
    sink.etcdMember({ name, healthy: error === undefined, source: `the agent on ${best?.status.node}`, quote });
  }
  for (const { status } of witnesses) {
    for (const { name, message } of status.failures) sink.unchecked(`${name} on ${status.node}, which ${message}`);
  }
  if (voters.length === 0) for (const silence of silences) sink.unchecked(`a master's agent at ${silence}`);
}
