import { describeProblem, InvalidInput, messageOf, problemSource, SlipwayError } from '../system/errors.ts';
import type { Cause, Report } from './report.ts';

/** The report of a command that failed before it could judge the cluster. */
export function failureReport(error: unknown): Report {
  const known = error instanceof SlipwayError ? error : undefined;
  const cause: Cause = {
    code: known?.code ?? 'Error',
    message: messageOf(error),
    remedy: known?.remedy ?? '',
    objects: [],
    symptoms: [],
    evidence: [],
  };
  const causes =
    error instanceof InvalidInput
      ? error.problems.map((problem) => ({
          ...cause,
          message: describeProblem(problem),
          remedy: `Correct ${problemSource(problem)} and run the command again.`,
          evidence: [{ source: problemSource(problem), text: problem.path }],
        }))
      : [cause];
  const summary = causes.length > 1 ? `The input has ${causes.length} errors` : cause.message;
  return { verdict: 'needs-action', summary, causes, notes: [], unchecked: [] };
}
