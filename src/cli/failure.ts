import { CommanderError } from 'commander';
import { failureReport } from '../health/failure-report.ts';
import { Exit, type ExitCode, messageOf, SlipwayError } from '../system/errors.ts';
import { printJson } from './output.ts';

/** The arguments are read here again, since a usage error leaves the parser without a result. */
function wantsJson(argv: readonly string[]): boolean {
  return /(^| )(-o[ =]?|--output[ =])json( |$)/.test(argv.join(' '));
}

/** Tells the user why a command could not do its work, and gives its exit code. */
export function reportFailure(thrown: unknown, argv: readonly string[]): ExitCode {
  const usage = thrown instanceof CommanderError;
  const error = usage
    ? new SlipwayError('Usage', thrown.message, { exit: Exit.usage, remedy: 'Run: slipway --help' })
    : thrown;
  const known = error instanceof SlipwayError ? error : undefined;
  if (!usage) process.stderr.write(`error: ${messageOf(error)}\n${known?.remedy ? `${known.remedy}\n` : ''}`);
  if (wantsJson(argv)) printJson(failureReport(error));
  return known?.exit ?? Exit.error;
}
