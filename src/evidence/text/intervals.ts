// The lines in which OpenShift's CI reports changes of an operator's conditions.
import type { Outage } from '../../health/snapshot.ts';
import { parseDuration } from '../../system/duration.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';

const INTERVAL = /([A-Z][a-z]{2} \d\d \d\d:\d\d:\d\d\.\d{3})(?: - (\w+))? [IWE] clusteroperator\/([\w-]+) (.*)/;
const GOOD: Readonly<Record<string, string>> = { Available: 'True', Degraded: 'False' };

/** The lines give no year. Only differences are taken, so any leap year will do. */
function timeOf(stamp: string): number {
  return Date.parse(`${stamp.slice(0, 6)} 2000 ${stamp.slice(7)} UTC`);
}

export class IntervalReader implements Reader {
  readonly #page: Page;
  /** By operator, condition and start: a span is printed once as a change and once with its length. */
  readonly #outages = new Map<string, Outage & { start: number }>();
  readonly #recoveries = new Map<string, number[]>();

  constructor(page: Page) {
    this.#page = page;
  }

  read(line: Line): boolean {
    const [, stamp, length, operator = '', rest = ''] = INTERVAL.exec(line.quote) ?? [];
    // The names of tests speak of faults that did not happen.
    if (!stamp) return line.text.startsWith('<testcase ');
    const [, changed, to] = /^changed (\w+) to (\w+)/.exec(rest) ?? [];
    const condition = changed ?? /condition\/(\w+)/.exec(rest)?.[1] ?? '';
    const status = to ?? /status\/(\w+)/.exec(rest)?.[1];
    const key = `${operator} ${condition}`;
    const start = timeOf(stamp);
    if (!status || !Object.hasOwn(GOOD, condition)) return true;
    if (status === GOOD[condition]) {
      if (!this.#recoveries.has(key)) this.#recoveries.set(key, []);
      this.#recoveries.get(key)?.push(start);
      return true;
    }
    const lasted = parseDuration(length ?? '') ?? this.#outages.get(`${key} ${start}`)?.lasted;
    const message = rest.replace(/^(?:\w+\/\S* ?)+(?:changed: )?/, '').replaceAll('\\n', ' ');
    this.#outages.set(`${key} ${start}`, {
      ...origin(line),
      operator,
      condition: `${condition}=${status}`,
      message,
      lasted,
      start,
    });
    return true;
  }

  end(): void {
    for (const times of this.#recoveries.values()) times.sort((a, b) => a - b);
    for (const { start, ...outage } of this.#outages.values()) {
      const key = `${outage.operator} ${outage.condition.split('=')[0]}`;
      const recovered =
        outage.lasted === undefined ? this.#recoveries.get(key)?.find((time) => time >= start) : undefined;
      this.#page.store.outages.push(recovered === undefined ? outage : { ...outage, lasted: recovered - start });
    }
    this.#outages.clear();
    this.#recoveries.clear();
  }
}
