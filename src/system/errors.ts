/** The exit codes of `openshift-install`, and three more. */
export const Exit = {
  success: 0,
  error: 1,
  usage: 2,
  badConfig: 3,
  infrastructure: 4,
  bootstrap: 5,
  notInitialised: 6,
  notSettled: 7,
  interrupted: 8,
  machinesMissing: 9,
  needsAction: 10,
  progressing: 11,
} as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

interface Details {
  readonly exit?: ExitCode;
  readonly remedy?: string;
  readonly cause?: unknown;
}

/** A failure that Slipway can explain. `code` is stable; the message names the object and the step. */
export class SlipwayError extends Error {
  readonly code: string;
  readonly exit: ExitCode;
  readonly remedy: string | undefined;

  constructor(code: string, message: string, { exit = Exit.error, remedy, cause }: Details = {}) {
    super(message, { cause });
    this.code = code;
    this.exit = exit;
    this.remedy = remedy;
  }
}

/** One mistake in a file that the user wrote. */
export interface InputProblem {
  readonly file: string;
  readonly line?: number;
  /** The field, such as `compute[0].replicas`; empty for the file as a whole. */
  readonly path: string;
  readonly message: string;
}

/** Every mistake in the user's input, so that one run shows them all. */
export class InvalidInput extends SlipwayError {
  readonly problems: readonly InputProblem[];

  constructor(code: string, problems: readonly InputProblem[], exit: ExitCode = Exit.badConfig) {
    super(code, problems.map(describeProblem).join('\n'), { exit });
    this.problems = problems;
  }
}

export function problemSource({ file, line }: InputProblem): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function describeProblem(problem: InputProblem): string {
  return [problemSource(problem), problem.path, problem.message].filter(Boolean).join(': ');
}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

/** Whether a system call failed with one of the given codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
