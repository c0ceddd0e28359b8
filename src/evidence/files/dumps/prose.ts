import { inMib, Limits } from '../limits.ts';

/** The text around a file's dumps. Blank lines stand in for the dumps, so that line numbers stay true. */
export class Prose {
  /** Lines are joined in batches, since millions of short strings take far more room than their text. */
  readonly #batches: string[] = [];
  readonly #pieces: string[] = [];
  #added = 0;
  #length = 0;
  #line = 1;

  add(text: string, line: number): void {
    if (++this.#added > Limits.textLines) {
      throw new Error(`from line ${line} on, its text is over the limit of ${Limits.textLines} lines`);
    }
    if (line > this.#line && text.trim() === '') return;
    this.#length += text.length;
    if (this.#length > Limits.textBytes) {
      throw new Error(`from line ${line} on, its text is over the limit of ${inMib(Limits.textBytes)}`);
    }
    if (line > this.#line) this.#pieces.push('\n'.repeat(line - this.#line));
    if (this.#pieces.push(text) > 10_000) this.#batches.push(this.#pieces.splice(0).join(''));
    this.#line = Math.max(line, this.#line);
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.#line++;
  }

  get text(): string {
    return [...this.#batches, ...this.#pieces].join('');
  }
}
