import type { CiFacts, FailedTestFact, Sourced } from '../../health/snapshot.ts';
import type { Interval } from './interval.ts';
import { nodeSpellsOf, outagesOf, type Sighting } from './interval-facts.ts';
import { NO_YEAR } from './read-interval.ts';

const KEPT = new Set(['ClusterOperator', 'ClusterVersion', 'Node', 'Machine']);

function yearOf(ms: number): number {
  return new Date(ms).getUTCFullYear();
}

/** Moves an interval that was read from a line to whichever year puts it nearest to `near`. */
function dated(sighting: Sighting, near: number): Sighting {
  const { from, to = from } = sighting.interval;
  if (yearOf(from) !== NO_YEAR) return sighting;
  const [start = from] = [-1, 0, 1]
    .map((offset) => new Date(from).setUTCFullYear(yearOf(near) + offset))
    .sort((a, b) => Math.abs(a - near) - Math.abs(b - near));
  return { ...sighting, interval: { ...sighting.interval, from: start, to: start + to - from } };
}

/** Collects what the inputs hold of a monitored run: intervals from files, JUnit or pastes, and failed tests. */
export class CiRecord {
  readonly #sightings: Sighting[] = [];
  readonly #failedTests: FailedTestFact[] = [];
  #hasFile = false;
  #hasTimeline = false;

  /** From a line. `whole` says that the text lists every change of the condition, so that a recovery would show. */
  line(interval: Interval, origin: Sourced, whole: boolean): void {
    if (KEPT.has(interval.locator.type)) this.#sightings.push({ interval, origin, whole });
  }

  /** From an intervals file. */
  item(interval: Interval, source: string): void {
    this.#hasFile = true;
    this.#hasTimeline = true;
    this.line(interval, { source }, true);
  }

  /** From a JUnit file: those that failed, flakes aside. */
  tests(failed: readonly FailedTestFact[]): void {
    this.#hasFile = true;
    for (const test of failed) this.#failedTests.push(test);
  }

  facts(): CiFacts {
    const near = this.#sightings.find(({ interval }) => yearOf(interval.from) !== NO_YEAR)?.interval.from;
    const sightings = this.#sightings
      .map((sighting) => (near === undefined ? sighting : dated(sighting, near)))
      .sort((a, b) => a.interval.from - b.interval.from);
    return {
      outages: outagesOf(sightings),
      nodeSpells: nodeSpellsOf(sightings),
      failedTests: [...this.#failedTests],
      hasCiFile: this.#hasFile,
      hasTimeline: this.#hasTimeline,
    };
  }
}
