import { causeOf, findRoots } from '../cause-graph.ts';
import type { Finding } from '../finding.ts';
import type { Report } from '../report.ts';

export interface Conclusion {
  /** The summary, if nothing is in the way. */
  readonly clear: string;
  readonly unchecked: readonly string[];
  /** Added to the summary in either case. */
  readonly suffix?: string;
}

/** Preflight says go or stop, and never wait: what is slow but stands in nobody's way is a note. */
export function preflightReport(findings: readonly Finding[], { clear, unchecked, suffix = '' }: Conclusion): Report {
  const roots = findRoots(findings.filter(({ urgency }) => urgency !== 'note'));
  const causesThatAre = (urgent: boolean): Report['causes'] =>
    roots.filter((root) => root.urgent === urgent).map(({ finding, symptoms }) => causeOf(finding, symptoms));
  const causes = causesThatAre(true);
  const notes = findings.filter(({ urgency }) => urgency === 'note').map((finding) => causeOf(finding));
  return {
    verdict: causes.length > 0 ? 'needs-action' : 'healthy',
    summary: (causes[0]?.message.split(': ', 1)[0] ?? clear) + suffix,
    causes,
    notes: [...causesThatAre(false), ...notes],
    unchecked,
  };
}
