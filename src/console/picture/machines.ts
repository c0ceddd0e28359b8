// Each requested machine's way to a Ready Node, worded from the step at which the census found it.
import type { Headcount, NodeTrouble, Placement, Step } from '../../health/census.ts';
import type { Judgement } from '../../health/judge.ts';
import type { HostFact, NodeFact, Role } from '../../health/snapshot.ts';
import type { MachineRow, Mark, Stage, Tally } from './picture.ts';
import { type Standing, type Standings, worstFirst } from './standings.ts';

interface Stop {
  readonly at: Stage;
  readonly text: string;
  /** The stages that it has got past. The Machine exists before its host does, so they need not be those to its left. */
  readonly past: readonly Stage[];
}

const ALL: readonly Stage[] = ['host', 'machine', 'certificate', 'node'];
const TO_NODE: readonly Stage[] = ['host', 'machine', 'certificate'];

const STOPS: Readonly<Record<Exclude<Step, 'linked'> | NodeTrouble, Stop>> = {
  'no-instance': { at: 'host', text: 'No instance yet', past: [] },
  'boot-failed': { at: 'host', text: 'Did not boot', past: [] },
  'powered-off': { at: 'host', text: 'Powered off', past: [] },
  failed: { at: 'machine', text: 'Failed', past: [] },
  deleting: { at: 'machine', text: 'Being deleted', past: [] },
  'no-link': { at: 'machine', text: 'Not linked to its Node', past: ALL },
  'never-asked': { at: 'certificate', text: 'Never requested', past: ['host', 'machine'] },
  'csr-pending': { at: 'certificate', text: 'Request pending', past: ['host', 'machine'] },
  'not-serving': { at: 'certificate', text: 'No serving certificate', past: ALL },
  'no-node': { at: 'node', text: 'Never registered', past: TO_NODE },
  'node-gone': { at: 'node', text: 'Gone', past: TO_NODE },
  'not-ready': { at: 'node', text: 'Not Ready', past: TO_NODE },
  silent: { at: 'node', text: 'Not heard from', past: TO_NODE },
};

const good = (text: string): Mark => ({ tone: 'good', text });
const idle = (text: string): Mark => ({ tone: 'idle', text });
const NOT_REACHED = idle('Not reached');
const NOT_SHOWN = idle('Not shown');

function stoppedRow(
  row: Pick<MachineRow, 'name' | 'role' | 'nodeName' | 'way'>,
  stop?: Stop,
  standing?: Standing,
): MachineRow {
  if (!stop) return { ...row, tone: 'good', ...standing };
  const { tone, cause } = standing ?? { tone: 'waiting' };
  return { ...row, tone, cause, stoppedAt: stop.at, way: { ...row.way, [stop.at]: { tone, text: stop.text } } };
}

function nodeMark(node: NodeFact, trouble: NodeTrouble | undefined): Mark {
  if (trouble && STOPS[trouble].at === 'node') return idle(STOPS[trouble].text);
  if (!node.conditions.Ready) return idle('Registered');
  return good(node.cordoned ? 'Ready, cordoned' : 'Ready');
}

function placedRow(
  { machine, step, node }: Placement,
  trouble: NodeTrouble | undefined,
  host: HostFact | undefined,
  standings: Standings,
): MachineRow {
  const stop = step === 'linked' ? trouble && STOPS[trouble] : STOPS[step];
  const past = stop?.past ?? ALL;
  const mark = (stage: Stage, text: string): Mark => (past.includes(stage) ? good(text) : idle(text));
  const hostState = host?.state
    ? `${host.name}: ${host.state}`
    : machine.instanceState?.toLowerCase().replace(/^./, (first) => first.toUpperCase());
  const way = {
    host: hostState || past.includes('host') ? mark('host', hostState ?? 'Provisioned') : NOT_SHOWN,
    machine: mark('machine', machine.phase ?? 'Created'),
    certificate: node || past.includes('certificate') ? good('Issued') : NOT_REACHED,
    node: node ? nodeMark(node, trouble) : past.includes('node') ? NOT_SHOWN : NOT_REACHED,
  };
  const standing = standings.of('Machine', machine.name) ?? standings.of('Node', node?.name);
  const worded = stop && step === 'no-instance' && host?.state ? { ...stop, text: way.host.text } : stop;
  return stoppedRow({ name: machine.name, role: machine.role, nodeName: node?.name, way }, worded, standing);
}

/** A Node that was added by hand, or whose Machine the input does not show. */
function nodeRow(node: NodeFact, trouble: NodeTrouble | undefined, machine: Mark, standings: Standings): MachineRow {
  const way = { host: NOT_SHOWN, machine, certificate: good('Issued'), node: nodeMark(node, trouble) };
  return stoppedRow(
    { name: node.name, role: node.role, way },
    trouble && STOPS[trouble],
    standings.of('Node', node.name),
  );
}

/** Machines that are asked for and do not exist have no names, so each role has one row for all of them. */
function absentRows(role: Role, { wanted = 0, present }: Headcount, tone: Tally['tone']): MachineRow[] {
  if (present >= wanted) return [];
  const way = { host: NOT_REACHED, machine: NOT_REACHED, certificate: NOT_REACHED, node: NOT_REACHED };
  const stop = { at: 'machine', text: 'Does not exist', past: [] } as const;
  return [stoppedRow({ name: `${wanted - present} more of ${wanted} requested`, role, way }, stop, { tone })];
}

/** Without a list of Machines or Nodes, a count of them would only measure the input. */
function isCounted({ situation: { snapshot } }: Judgement): boolean {
  return snapshot.listed.has('Machine') || snapshot.listed.has('Node');
}

function shortTone({ report }: Judgement): Tally['tone'] {
  return ({ healthy: 'idle', progressing: 'waiting', 'needs-action': 'bad' } as const)[report.verdict];
}

export function headcounts(judgement: Judgement): Tally[] {
  const tally = (title: string, { ready, present, wanted = present }: Headcount): Tally => ({
    title,
    text: `${ready} of ${wanted} Ready`,
    tone: ready < wanted ? shortTone(judgement) : 'good',
  });
  const { masters, workers } = judgement.census;
  return isCounted(judgement) ? [tally('Masters', masters), tally('Workers', workers)] : [];
}

export function machineRows(judgement: Judgement, standings: Standings): MachineRow[] {
  const { census, situation } = judgement;
  const { nodes, hosts, machines, listed, platform } = situation.snapshot;
  const hostOf = new Map(hosts.map((host) => [host.consumer, host]));
  const noMachine = listed.has('Machine') || platform === 'None' ? idle('None') : NOT_SHOWN;
  // A table of Machines does not say which Node is whose, and a second row for each would double the cluster.
  const loose = machines.some(({ whole }) => !whole) ? nodes.filter((node) => census.troubles.has(node)) : nodes;
  return worstFirst([
    ...census.placements.map((one) =>
      placedRow(one, one.node && census.troubles.get(one.node), hostOf.get(one.machine.name), standings),
    ),
    ...loose
      .filter((node) => !census.placementOf.has(node))
      .map((node) => nodeRow(node, census.troubles.get(node), noMachine, standings)),
    ...(isCounted(judgement) ? absentRows('master', census.masters, shortTone(judgement)) : []),
    ...(isCounted(judgement) ? absentRows('worker', census.workers, shortTone(judgement)) : []),
  ]);
}
