// What every rule needs to know first: the time, and whether the cluster is installing, updating or at rest.
import { OPERATOR_LEASE } from '../api/names.ts';
import { formatDuration, MINUTE } from '../system/duration.ts';
import { currentMessages } from './current-messages.ts';
import { holds, type Urgency } from './finding.ts';
import type { Conditioned, LeaseFact, Message, Moment, Snapshot, VersionFact } from './snapshot.ts';

export interface JudgeOptions {
  /** Without it, the time of capture counts, or else the latest time in the snapshot. */
  readonly now?: number;
  readonly workers?: number;
  readonly masters?: number;
  /** The time of a restart. Only a Lease renewed since then shows that its holder is back. */
  readonly since?: number;
}

function latest(facts: readonly (Partial<Conditioned> & { heartbeat?: number })[]): number {
  let time = 0;
  for (const { created, conditions = {}, heartbeat = 0 } of facts) {
    const moments = [created, ...Object.values(conditions).map((condition) => condition?.since)];
    time = Math.max(time, heartbeat, ...moments.map((moment) => (moment && 'at' in moment ? moment.at : 0)));
  }
  return time;
}

/** How long ago something was. With no time of capture, the latest time in the input gives a lower bound. */
class Clock {
  readonly now: number;
  readonly exact: boolean;

  constructor(now: number, exact: boolean) {
    this.now = now;
    this.exact = exact;
  }

  /** The least that the age can be. */
  age(moment: Moment | undefined): number | undefined {
    if (!moment) return undefined;
    return 'ago' in moment ? moment.ago : Math.max(0, this.now - moment.at);
  }

  /** It is known to be more than `limit` ago. */
  over(moment: Moment | undefined, limit: number): boolean {
    return (this.age(moment) ?? 0) > limit;
  }

  /** It is known to be at most `limit` ago. */
  within(moment: Moment | undefined, limit: number): boolean {
    return moment !== undefined && (this.exact || 'ago' in moment) && !this.over(moment, limit);
  }

  /** ` for 5m0s`, or nothing if that is not known. */
  lasting(moment: Moment | undefined): string {
    const age = this.age(moment);
    return age ? ` for ${formatDuration(age)}` : '';
  }
}

const STATE = [
  'versions',
  'operators',
  'nodes',
  'machines',
  'machineSets',
  'hosts',
  'pools',
  'pods',
  'workloads',
  'csrs',
  'etcdMembers',
] as const;

type Phase = 'installing' | 'updating' | 'resting';

function phaseOf({ operators, nodes, pools, run }: Snapshot, version: VersionFact | undefined): Phase {
  if (version && holds(version, 'Available', 'False')) return 'installing';
  if (version?.whole && !version.conditions.Available) return 'installing';
  if (version?.conditions.Progressing) return holds(version, 'Progressing') ? 'updating' : 'resting';
  const settled = operators.length > 0 && operators.every((operator) => holds(operator, 'Available'));
  if (run?.outcome === 'running' && !settled) return 'installing';
  if (operators.some(({ version }) => version === '') && operators.some((one) => holds(one, 'Progressing')))
    return 'installing';
  const releases = new Set(operators.flatMap((operator) => operator.version || []));
  const kubelets = new Set(nodes.flatMap((node) => node.version ?? []));
  const rollingNodes = kubelets.size > 1 && nodes.some(({ cordoned }) => cordoned);
  return releases.size > 1 || rollingNodes || pools.some((pool) => holds(pool, 'Updating')) ? 'updating' : 'resting';
}

export class Situation {
  readonly snapshot: Snapshot;
  readonly options: JudgeOptions;
  readonly clock: Clock;
  /** Dumps of different kinds may be taken far apart, so with no time of capture operators have a clock of their own. */
  readonly operatorClock: Clock;
  readonly version: VersionFact | undefined;
  readonly operatorLease: LeaseFact | undefined;
  /** Slipway's operators run this cluster. */
  readonly ours: boolean;
  readonly phase: Phase;
  /** How long a machine may take to join. */
  readonly patience: number;
  /** The events and log lines that still apply. */
  readonly messages: readonly Message[];

  constructor(snapshot: Snapshot, options: JudgeOptions) {
    const { versions, operators, nodes, machines, csrs, pools, pods, hosts, leases } = snapshot;
    const now = options.now ?? snapshot.capturedAt;
    const clockOf = (...facts: Parameters<typeof latest>[0][]): Clock =>
      new Clock(now ?? Math.max(...facts.map(latest)), now !== undefined);
    this.snapshot = snapshot;
    this.options = options;
    this.clock = clockOf(versions, operators, nodes, machines, csrs, pools, pods, hosts);
    this.operatorClock = clockOf(versions, operators);
    this.version = versions[0];
    this.operatorLease = leases.find(({ name }) => name === OPERATOR_LEASE.name);
    this.ours = this.version?.ours === true || this.operatorLease !== undefined;
    this.phase = phaseOf(snapshot, this.version);
    this.patience = (snapshot.platform === 'BareMetal' || hosts.length > 0 ? 60 : 40) * MINUTE;
    this.messages = currentMessages(snapshot, this.clock.now);
  }

  /** Slow is not broken: a machine has its time from its creation, and again from the end of the install. */
  joinUrgency(started: Moment | undefined): Urgency {
    const justInstalled = this.version?.installed && !this.clock.over(this.version.installed, this.patience);
    return this.clock.over(started, this.patience) && !justInstalled ? 'act' : 'wait';
  }

  /** The input holds more than loose lines of a log. */
  get showsState(): boolean {
    const { snapshot } = this;
    const emptyOnPurpose = ['Machine', 'MachineSet', 'Node'].every((kind) => snapshot.listed.has(kind));
    const shown = STATE.some((kind) => snapshot[kind].length > 0);
    return shown || snapshot.run !== undefined || snapshot.hasCiFile || emptyOnPurpose;
  }

  /** The operators are shown, and none has a complaint. That outweighs a stray pod or an old log line. */
  get operatorsContent(): boolean {
    const { operators } = this.snapshot;
    const content = (operator: Conditioned): boolean => holds(operator, 'Available') && !holds(operator, 'Degraded');
    return operators.length >= 8 && operators.every(content);
  }
}
