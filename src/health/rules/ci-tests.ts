import { citeAll, type Finding } from '../finding.ts';
import type { Situation } from '../situation.ts';
import { count, explained } from '../wording.ts';

/** A test that failed says little about the cluster, but must not go unmentioned. */
export function failedTestFindings({ snapshot: { failedTests } }: Situation): Finding[] {
  if (failedTests.length === 0) return [];
  return [
    {
      code: 'TestsFailed',
      urgency: 'note',
      message: explained(`${count(failedTests.length, 'test')} failed, flakes aside`, failedTests[0]?.name),
      remedy: 'See how often other runs fail in the same way: slipway ci search REGEX --runs DIR',
      objects: [],
      evidence: citeAll(failedTests, ({ name }) => name),
    },
  ];
}
