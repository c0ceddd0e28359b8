import { Argument, InvalidArgumentError, Option } from 'commander';
import { DAY, parseDuration } from '../system/duration.ts';

export function outputOption(formats: readonly string[] = ['text', 'json']): Option {
  return new Option('-o, --output <format>', 'output format').choices(formats).default('text');
}

export function logLevelOption(): Option {
  return new Option('--log-level <level>', 'what to show on standard error')
    .choices(['debug', 'info', 'warn', 'error'])
    .default('info');
}

export function dirOption(): Option {
  return new Option('--dir <dir>', 'the cluster directory');
}

export function kubeconfigOption(): Option {
  return new Option('--kubeconfig <file>', 'a kubeconfig, in place of --dir').conflicts('dir');
}

/** Reads a duration into milliseconds. */
export function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms || ms > 7 * DAY) throw new InvalidArgumentError('Give a duration of up to 7 days, such as 30s, 5m or 1h30m.');
  return ms;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

/** A time without a zone would mean different things on different machines. */
export function time(text: string): number {
  const ms = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/.test(text)
    ? Date.parse(text)
    : Number.NaN;
  if (Number.isNaN(ms)) throw new InvalidArgumentError('Give a time with its zone, such as 2027-01-31T09:30:00Z.');
  return ms;
}

export function atOption(): Option {
  return new Option('--at <time>', 'count ages from this time, not from the time of capture').argParser(time);
}

export function evidenceArgument(): Argument {
  return new Argument(
    '[path...]',
    'must-gathers, archives, dumps, logs or pastes; - for standard input; none for a live cluster',
  );
}
