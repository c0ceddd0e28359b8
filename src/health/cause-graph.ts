// Folds symptoms under their causes: no workers, so no router, so no console.
import { groupBy } from '../system/group-by.ts';
import { EVIDENCE_SHOWN, type Finding } from './finding.ts';
import type { Cause, ObjectRef } from './report.ts';
import { repeats } from './wording.ts';

const NEAREST = 3;

export interface Root {
  readonly finding: Finding;
  readonly symptoms: readonly Finding[];
  /** A cause that is merely slow still needs action once it has broken something else. */
  readonly urgent: boolean;
}

function isUrgent({ urgency }: Finding): boolean {
  return urgency === 'act';
}

/** The findings that nothing else explains, each with all that it explains. The weightiest comes first. */
export function findRoots(findings: readonly Finding[]): Root[] {
  const urgentFirst = [...findings.filter(isUrgent), ...findings.filter((finding) => !isUrgent(finding))];
  const edges = urgentFirst.flatMap((finding) =>
    [...(finding.breaks ?? []), `code:${finding.code}`].map((impact) => ({ impact, finding })),
  );
  const breakers = groupBy(edges, ({ impact }) => impact);
  const parents = new Map<Finding, Finding>();
  const rootOf = (finding: Finding): Finding => {
    const parent = parents.get(finding);
    return parent ? rootOf(parent) : finding;
  };
  const roots = (): Root[] =>
    [...groupBy(findings, rootOf)]
      .map(([finding, all]) => ({
        finding,
        symptoms: all.filter((one) => one !== finding),
        urgent: all.some(isUrgent),
      }))
      .sort((a, b) => Number(b.urgent) - Number(a.urgent) || b.symptoms.length - a.symptoms.length);

  // The last are the most general. They choose first, so that in a circle the most particular is left as the cause.
  for (const finding of findings.toReversed()) {
    for (const need of finding.needs ?? []) {
      const parent = breakers.get(need)?.find((edge) => rootOf(edge.finding) !== finding);
      if (!parent) continue;
      parents.set(finding, parent.finding);
      break;
    }
  }
  const ranked = roots().map(({ finding }) => finding);
  const main = ranked.find(({ general }) => !general) ?? findings.find((finding) => ranked.includes(finding));
  for (const finding of ranked) if (main && finding.general && finding !== main) parents.set(finding, main);
  return roots();
}

function distinct<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()];
}

function idOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace} ${name}`;
}

/** A headline alone adds nothing if its objects are already named, and nor do words that are already quoted. */
function addsTo(earlier: string, words: string, { objects, detail }: Finding): boolean {
  const quote = detail ?? /: (.*)/.exec(words)?.[1];
  return quote ? !repeats(earlier, quote) : objects.some(({ name }) => !earlier.includes(name));
}

/** The cause often shows only a state, and the words that say why are with a symptom: the nearest, or a log. */
function withDetails(message: string, folded: readonly Finding[]): string {
  let whole = message;
  for (const symptom of [...folded.slice(0, NEAREST), ...folded.slice(NEAREST).slice(-NEAREST)]) {
    const words = symptom.detail ?? symptom.message;
    if (addsTo(whole, words, symptom)) whole += `${whole.includes(': ') ? ' |' : ':'} ${words}`;
  }
  return whole;
}

/** Without `retell`, only a symptom that has a `detail` of its own adds to the message. */
export function causeOf(finding: Finding, folded: readonly Finding[] = [], retell = false): Cause {
  const { code, remedy } = finding;
  const message = withDetails(
    finding.message,
    folded.filter(({ detail }) => detail ?? retell),
  );
  const objects = distinct(finding.objects, idOf);
  const own = new Set(objects.map(idOf));
  const affected = [...(finding.symptoms ?? []), ...folded.flatMap((one) => [...one.objects, ...(one.symptoms ?? [])])];
  const evidence = [...finding.evidence, ...folded.flatMap((one) => one.evidence.slice(0, 1)).slice(0, EVIDENCE_SHOWN)];
  return {
    code,
    message,
    remedy,
    objects,
    symptoms: distinct(affected, idOf).filter((ref) => !own.has(idOf(ref))),
    evidence: distinct(evidence, ({ source, text }) => `${source} ${text}`),
  };
}
