// What the nodes were doing in a monitored run.
import { formatDuration, MINUTE, SECOND } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { citeAll, type Finding, refs, target } from '../finding.ts';
import type { Situation } from '../situation.ts';
import type { NodeSpell, Outage } from '../snapshot.ts';
import { Spans } from '../spans.ts';

/** An operator may see a node go before the monitor does. */
const LEAD = 10 * SECOND;
/** Pods take a while to start on a node that is back. */
const RECOVERY = 3 * MINUTE;
/** Bare metal takes this long to drain and reboot. */
const LONGEST_UPDATE = 30 * MINUTE;
/** Nothing of theirs runs on a worker. */
const MASTERS_ONLY =
  /^(etcd|kube-(apiserver|controller-manager|scheduler)|openshift-(apiserver|controller-manager)|control-plane-machine-set|.*-packageserver)$/;

/** A short outage that has ended. */
export type Blip = Outage & { readonly lasted: number };

export function describeSpell({ node, state, phase, from, to, finished }: NodeSpell): string {
  const what = { down: 'not ready', cordoned: 'cordoned', reboot: 'rebooting for its update', update: 'being updated' };
  const step = state === 'update' && phase ? ` (${phase})` : '';
  return `${node} was ${what[state]}${step} for ${formatDuration(to - from)}${finished ? '' : ', until the run ended'}`;
}

/** The times in which nodes were away, and whether by plan. */
export class Reboots {
  readonly #planned: Spans<NodeSpell>;
  readonly #unplanned: Spans<NodeSpell>;

  /** A node goes down by plan if it is being updated, or if somebody cordoned it first. */
  constructor(spells: readonly NodeSpell[]) {
    const [planned, unplanned]: [NodeSpell[], NodeSpell[]] = [[], []];
    for (const own of groupBy(spells, ({ node }) => node).values()) {
      const plans = new Spans(own.filter(({ state }) => state !== 'down'));
      for (const spell of own.filter(({ state }) => state !== 'cordoned')) {
        if (plans.during({ from: spell.from, to: spell.from }).length === 0) unplanned.push(spell);
        else if (spell.finished) planned.push(spell);
      }
    }
    // The reboot itself is a better reason than the update around it.
    this.#planned = new Spans(planned.sort((a, b) => a.to - a.from - (b.to - b.from)));
    this.#unplanned = new Spans(unplanned);
  }

  /** The planned reboot in which the blip began, and soon after which it ended. */
  explaining({ operator, start, lasted }: Blip): NodeSpell | undefined {
    const mastersOnly = MASTERS_ONLY.test(operator);
    return this.#planned
      .during({ from: start - LEAD, to: start + LEAD })
      .find(({ to, master = true }) => (master || !mastersOnly) && start + lasted <= to + RECOVERY);
  }

  /** A node that was down with no plan while the blip lasted. */
  unplannedDuring({ start, lasted }: Blip): NodeSpell | undefined {
    return this.#unplanned.during({ from: start, to: start + lasted })[0];
  }
}

/** Nodes that the end of the run found not ready, or in the middle of an update. */
export function unfinishedNodeFindings({ snapshot }: Situation): Finding[] {
  const open = snapshot.nodeSpells.filter(({ finished, state }) => !finished && state !== 'cordoned');
  return [...groupBy(open, ({ node }) => node)].map(([name, spells]) => {
    const updating = spells.some(({ state }) => state !== 'down');
    const lasted = Math.max(...spells.map(({ from, to }) => to - from));
    return {
      code: updating ? 'NodeUpdateUnfinished' : 'NodeNotReady',
      urgency: updating && lasted <= LONGEST_UPDATE ? 'wait' : 'act',
      message: `Node ${name} ${updating ? 'had not finished its update' : 'was not ready'} when the run ended, after ${formatDuration(lasted)}`,
      remedy: `See whether it is well now: oc describe node ${target({ name })}`,
      objects: refs('Node', [{ name }]),
      evidence: citeAll(spells, describeSpell),
    };
  });
}
