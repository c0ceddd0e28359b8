export interface Counts {
  readonly runs: number;
  readonly failed: number;
  /** Whether they failed or not: a run that passed matches by its flakes. */
  readonly matched: number;
}

/** Upstream divides first, and rounds halves up. */
export function percent(part: number, whole: number): number {
  return Math.round((part / whole) * 100);
}

/** The line that OpenShift's CI search prints for a job. */
export function impactLine(job: string, { runs, failed, matched }: Counts): string {
  const share =
    failed > 0
      ? `${percent(matched, failed)}% of failures match = ${percent(matched, runs)}% impact`
      : `${percent(matched, runs)}% of runs match`;
  return `${job} (all) - ${runs} runs, ${percent(failed, runs)}% failed, ${share}`;
}
