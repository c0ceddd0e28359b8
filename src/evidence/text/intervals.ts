// The lines in which OpenShift's CI reports changes of an operator's conditions, and the reboots of nodes.
import { type Interval, WHOLE_LIST } from '../ci/interval.ts';
import { nodeStateOf } from '../ci/interval-facts.ts';
import { intervalOfLine } from '../ci/read-interval.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';

export class IntervalReader implements Reader {
  readonly #page: Page;
  readonly #found: [Interval, Line][] = [];
  #whole = false;

  constructor(page: Page) {
    this.#page = page;
  }

  read(line: Line): boolean {
    this.#whole ||= line.text.includes(WHOLE_LIST);
    const interval = intervalOfLine(line.quote);
    // The names of tests speak of faults that did not happen.
    if (!interval) return line.text.startsWith('<testcase ');
    if (interval.locator.type !== 'ClusterOperator' && !nodeStateOf(interval)) return false;
    this.#found.push([interval, line]);
    return true;
  }

  end(): void {
    for (const [interval, line] of this.#found.splice(0)) this.#page.store.ci.line(interval, origin(line), this.#whole);
    this.#whole = false;
  }
}
