// What a change of a Node or a Machine adds to the timeline.
import { isTrue } from '../api/conditions.ts';
import type { Node } from '../api/core.ts';
import type { Machine } from '../api/machine.ts';
import { annotationOf, Config } from '../api/node-updates.ts';
import type { Level } from '../evidence/ci/interval.ts';
import { type Happening, messageFor, type Timeline } from './timeline.ts';

const ROLE = 'node-role.kubernetes.io/';

interface NodeState {
  readonly level: Level;
  readonly reason: string;
  readonly row: string;
  readonly phase?: string;
  readonly text: string;
  readonly holds: (node: Node) => boolean;
}

function isDown(node: Node): boolean {
  return !isTrue(node.status?.conditions, 'Ready');
}

function isUpdating(node: Node): boolean {
  const [current, desired] = [annotationOf(node, Config.current), annotationOf(node, Config.desired)];
  return current !== undefined && desired !== undefined && current !== desired;
}

const STATES: readonly NodeState[] = [
  { level: 'Warning', reason: 'NotReady', row: 'NodeNotReady', text: 'node is not ready', holds: isDown },
  {
    level: 'Info',
    reason: 'Cordoned',
    row: 'NodeCordoned',
    text: 'node takes no new pods',
    holds: (node) => node.spec?.unschedulable === true,
  },
  {
    level: 'Info',
    reason: 'NodeUpdate',
    row: 'NodeUpdate',
    phase: 'Update',
    text: 'moving to a new config',
    holds: isUpdating,
  },
  {
    level: 'Info',
    reason: 'NodeUpdate',
    row: 'NodeUpdatePhases',
    phase: 'Reboot',
    text: 'down for its update',
    holds: (node) => isUpdating(node) && (isDown(node) || annotationOf(node, Config.state) === 'Rebooting'),
  },
];

function rolesOf({ metadata: { labels = {} } }: Node): string {
  const roles = Object.keys(labels).filter((label) => label.startsWith(ROLE));
  return roles
    .map((label) => label.slice(ROLE.length))
    .sort()
    .join(',');
}

/** What happened to the node at an instant, as a reason and a text. */
function nodeEvent(after: Node | undefined, before: Node): [string, string] | undefined {
  if (!after) return ['Deleted', 'deleted'];
  const [boot, lastBoot] = [after.status?.nodeInfo?.bootID, before.status?.nodeInfo?.bootID];
  return boot && lastBoot && boot !== lastBoot ? ['Rebooted', 'node has a new boot ID'] : undefined;
}

export function recordNode(timeline: Timeline, after?: Node, before?: Node): void {
  const known = after ?? before;
  if (!known) return;
  const node = known.metadata.name;
  const roles = rolesOf(known);
  for (const { level, reason, row, phase, text, holds } of STATES) {
    const span = (): Happening => ({
      level,
      source: 'NodeState',
      locator: { type: 'Node', keys: { node, row } },
      message: messageFor(reason, text, phase ? { roles, phase } : { roles }),
    });
    timeline.track(`node ${node} ${row}`, after && holds(after) ? span() : undefined);
  }
  const event = before && nodeEvent(after, before);
  if (!event) return;
  const message = messageFor(...event, { roles });
  timeline.instant({ level: 'Warning', source: 'NodeMonitor', locator: { type: 'Node', keys: { node } }, message });
}

/** `isFirstList` tells the machines that were there all along from new ones. */
export function recordMachine(timeline: Timeline, isFirstList: boolean, after?: Machine, before?: Machine): void {
  const machine = (after ?? before)?.metadata.name ?? '';
  const [phase, previousPhase = '<missing>'] = [after?.status?.phase, before?.status?.phase];
  const happening = (...message: Parameters<typeof messageFor>): Happening => ({
    level: phase === 'Failed' ? 'Error' : 'Info',
    source: 'MachineMonitor',
    locator: { type: 'Machine', keys: { machine } },
    message: messageFor(...message),
  });
  if (!after) timeline.instant(happening('MachineDeletedInAPI', 'Machine deleted'));
  else if (!before && !isFirstList) timeline.instant(happening('MachineCreated', 'Machine created'));
  if (phase === previousPhase) return;
  if (phase && !isFirstList) {
    const text = `Machine phase changed from ${previousPhase} to ${phase}`;
    timeline.instant(happening('MachinePhaseChange', text, { phase, previousPhase }));
  }
  timeline.track(`machine ${machine}`, undefined);
  if (phase && phase !== 'Running')
    timeline.track(`machine ${machine}`, happening('MachinePhase', `Machine is ${phase}`, { phase }));
}
