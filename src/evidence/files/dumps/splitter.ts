import type { DocumentScanner, Fragment } from './fragment.ts';
import { JSON_START, JsonScanner } from './json-scanner.ts';
import { YAML_START, YamlScanner } from './yaml-scanner.ts';

/** A longer line, such as a whole dump of compact JSON, is passed on in pieces. */
const LONG_LINE = 64 * 1024;

/** Splits a stream of text into YAML and JSON fragments, and the lines around them. */
export class Splitter {
  readonly #fragments: Fragment[] = [];
  readonly #emit = (fragment: Fragment): void => void this.#fragments.push(fragment);
  #scanner: DocumentScanner | undefined;
  #pending = '';
  #line = 1;
  #startsLine = true;

  /** Gives the fragments that this text completes. */
  write(text: string): Fragment[] {
    const all = this.#pending + text;
    let start = 0;
    for (let end = all.indexOf('\n') + 1; end > 0; end = all.indexOf('\n', end) + 1) {
      this.#take(all.slice(start, end));
      this.#line++;
      this.#startsLine = true;
      start = end;
    }
    this.#pending = all.slice(start);
    if (this.#pending.length > LONG_LINE) {
      this.#take(this.#pending);
      this.#pending = '';
      this.#startsLine = false;
    }
    return this.#fragments.splice(0);
  }

  end(): Fragment[] {
    this.#take(this.#pending);
    this.#scanner?.finish();
    return this.#fragments.splice(0);
  }

  #take(piece: string): void {
    let rest: string | undefined = piece;
    while (rest) {
      this.#scanner ??= this.#scannerFor(rest);
      if (!this.#scanner) {
        this.#emit({ syntax: 'text', part: 'document', text: rest, line: this.#line });
        return;
      }
      rest = this.#scanner.take(rest, this.#line, this.#startsLine);
      if (rest === undefined) return;
      this.#scanner.finish();
      this.#scanner = undefined;
    }
  }

  #scannerFor(text: string): DocumentScanner | undefined {
    if (JSON_START.test(text)) return new JsonScanner(this.#line, this.#emit);
    return this.#startsLine && YAML_START.test(text) ? new YamlScanner(text, this.#line, this.#emit) : undefined;
  }
}
