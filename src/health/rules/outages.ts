import { formatDuration, MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { citeAll, type Finding, refs, target } from '../finding.ts';
import { needsOf } from '../operator-graph.ts';
import type { Situation } from '../situation.ts';
import type { Outage } from '../snapshot.ts';
import { count, explained, list } from '../wording.ts';

/** OpenShift's own tests excuse no longer than this during an update. */
const LONGEST_BLIP = 10 * MINUTE;

function isBlip({ lasted }: Outage): boolean {
  return lasted !== undefined && lasted <= LONGEST_BLIP;
}

function lengthsOf(outages: readonly Outage[]): string {
  const lengths = outages.flatMap(({ lasted }) => lasted ?? []).sort((a, b) => a - b);
  if (lengths.length < outages.length) return 'and was not seen to recover';
  return `for ${[...new Set([lengths[0], lengths.at(-1)].map((length) => formatDuration(length ?? 0)))].join(' to ')}`;
}

export function outageFindings({ snapshot }: Situation): Finding[] {
  const groups = groupBy(snapshot.outages, (outage) => `${outage.operator} ${isBlip(outage)}`);
  return [...groups.values()].map((outages) => {
    const [first] = outages;
    const { operator: name, message } = first;
    const condition = list([...new Set(outages.map((outage) => outage.condition))]);
    const blip = isBlip(first);
    const what = blip
      ? `had ${count(outages.length, 'blip')} of ${condition}, ${lengthsOf(outages)}, and recovered`
      : `went ${condition} ${lengthsOf(outages)}`;
    return {
      code: blip ? 'OperatorBlip' : 'OperatorOutage',
      urgency: blip ? 'note' : 'act',
      message: explained(`Operator ${name} ${what}`, message),
      remedy: blip
        ? 'Nothing on the cluster. A CI test may still fail for it.'
        : `See whether it is well now: oc describe co ${target({ name })}`,
      objects: refs('ClusterOperator', [{ name }]),
      evidence: citeAll(outages, (outage) => outage.message),
      breaks: [`operator:${name}`],
      needs: needsOf(name),
    };
  });
}
