export interface TestResult {
  readonly name: string;
  /** A test is skipped where too little was seen for it to pass. */
  readonly outcome: 'pass' | 'flake' | 'failure' | 'skipped';
  /** Empty for a pass. */
  readonly output: string;
}

export function outcomeOf(fatal: readonly unknown[], tolerated: readonly unknown[]): TestResult['outcome'] {
  if (fatal.length > 0) return 'failure';
  return tolerated.length > 0 ? 'flake' : 'pass';
}
