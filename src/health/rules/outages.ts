import { formatDuration, MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { citeAll, type Finding, refs, target } from '../finding.ts';
import { needsOf } from '../operator-graph.ts';
import type { Situation } from '../situation.ts';
import type { NodeSpell, Outage } from '../snapshot.ts';
import { count, explained, list } from '../wording.ts';
import { type Blip, describeSpell, Reboots } from './reboots.ts';

/** OpenShift's own tests excuse no longer than this during an update. */
const LONGEST_BLIP = 10 * MINUTE;

const REASON = / reason\/([\w:]*\w)/;

function isBlip(outage: Outage): outage is Blip {
  return outage.lasted !== undefined && outage.lasted <= LONGEST_BLIP;
}

function lengthsOf(outages: readonly Outage[]): string {
  const lengths = outages.flatMap(({ lasted }) => lasted ?? []).sort((a, b) => a - b);
  if (lengths.length < outages.length) return 'and was not seen to recover';
  return `for ${[...new Set([lengths[0], lengths.at(-1)].map((length) => formatDuration(length ?? 0)))].join(' to ')}`;
}

/** An outage, and what a node was doing meanwhile. */
interface Judged extends Outage {
  readonly code: keyof typeof WORDING;
  readonly spell?: NodeSpell;
}

const WORDING = {
  OperatorOutage: { ending: () => '', remedy: (name) => `See whether it is well now: oc describe co ${name}` },
  OperatorBlip: {
    ending: () => ', and recovered',
    remedy: () =>
      "Nothing on the cluster. A CI test may still fail for it. Add the run's intervals file to see whether a reboot explains it.",
  },
  OperatorBlipInReboot: {
    ending: (nodes) => `, during the planned reboot of ${nodes}`,
    remedy: () => 'Nothing on the cluster. The operator should ride out a planned reboot: tell its authors.',
  },
  OperatorBlipUnexplained: {
    ending: (nodes) => `, which no planned reboot explains${nodes && ` (${nodes} went down with no plan)`}`,
    remedy: (name) => `Find the cause in the operator's log from that time: oc adm inspect co/${name}`,
  },
} satisfies Record<string, { ending: (nodes: string) => string; remedy: (name: string) => string }>;

function judged(outage: Outage, reboots: Reboots, hasTimeline: boolean): Judged {
  if (!isBlip(outage)) return { ...outage, code: 'OperatorOutage' };
  const planned = reboots.explaining(outage);
  if (planned) return { ...outage, code: 'OperatorBlipInReboot', spell: planned };
  if (!hasTimeline) return { ...outage, code: 'OperatorBlip' };
  return { ...outage, code: 'OperatorBlipUnexplained', spell: reboots.unplannedDuring(outage) };
}

/** What has ended needs no action if it is a known fault. Nor does a brief Degraded, which promises no loss of service. */
function needsAction({ code, condition, lasted, excepted }: Judged): boolean {
  if (lasted === undefined) return true;
  return (
    !excepted &&
    (code === 'OperatorOutage' || (code === 'OperatorBlipUnexplained' && condition.startsWith('Available')))
  );
}

function findingOf(outages: readonly [Judged, ...Judged[]], hasTimeline: boolean): Finding {
  const [{ operator: name, message, code }] = outages;
  const condition = list([...new Set(outages.map((outage) => outage.condition))]);
  const spells = [...new Set(outages.flatMap(({ spell }) => spell ?? []))];
  const what =
    code === 'OperatorOutage'
      ? `went ${condition} ${lengthsOf(outages)}`
      : `had ${count(outages.length, 'blip')} of ${condition}, ${lengthsOf(outages)}`;
  // An intervals file gives no lines to quote, and its report must not depend on whether a JUnit file came with it.
  const reasons = hasTimeline ? [] : outages.map(({ quote }) => REASON.exec(quote ?? '')?.[1]);
  const hasEnded = outages.every(({ lasted }) => lasted !== undefined);
  const ending = WORDING[code].ending(list([...new Set(spells.map(({ node }) => node))]));
  return {
    code,
    urgency: outages.some(needsAction) ? 'act' : 'note',
    message: explained(`Operator ${name} ${what}${ending}`, message, ...reasons),
    remedy: WORDING[code].remedy(target({ name })),
    objects: refs('ClusterOperator', [{ name }]),
    evidence: [
      ...citeAll(outages, (outage) => `${outage.condition}: ${outage.message}`),
      ...citeAll(spells, describeSpell),
    ],
    breaks: [`operator:${name}`],
    // How the nodes are now does not explain what has ended.
    needs: needsOf(name).filter((need) => !hasEnded || /^(operator|unavailable):/.test(need)),
  };
}

export function outageFindings({ snapshot: { outages, nodeSpells, hasTimeline } }: Situation): Finding[] {
  const reboots = new Reboots(nodeSpells);
  const all = outages.map((outage) => judged(outage, reboots, hasTimeline));
  return [...groupBy(all, ({ operator, code }) => `${operator} ${code}`).values()].map((group) =>
    findingOf(group, hasTimeline),
  );
}
