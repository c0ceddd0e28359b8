import { appendFileSync } from 'node:fs';
import manifest from '../../package.json' with { type: 'json' };
import { formatDuration, SECOND, timestamp } from '../system/duration.ts';
import type { Log } from '../system/log.ts';
import { printable } from '../system/text.ts';

const LEVELS = ['debug', 'info', 'warning', 'error', 'fatal'] as const;
export type Level = (typeof LEVELS)[number];

/** The installer's log in `openshift-install`'s format: every level to the file, and those asked for to standard error. */
export class InstallLog implements Log {
  readonly #threshold: number;
  readonly #started = performance.now();
  readonly #stages: { name: string; ms?: number }[] = [];
  #file: string | undefined;

  constructor(threshold: Level) {
    this.#threshold = LEVELS.indexOf(threshold);
  }

  /** From now on, also appends to this file. Each run opens with the version. */
  open(file: string): void {
    this.#file = file;
    this.debug(`Slipway ${manifest.version}`);
  }

  readonly debug = (message: string): void => this.write('debug', message);
  readonly info = (message: string): void => this.write('info', message);
  readonly warn = (message: string): void => this.write('warning', message);
  readonly error = (message: string): void => this.write('error', message);

  write(level: Level, message: string): void {
    this.toFile(level, message);
    if (LEVELS.indexOf(level) < this.#threshold) return;
    const prefix = process.stderr.isTTY ? `${level.toUpperCase()} ` : `level=${level} msg=`;
    for (const line of message.split('\n')) process.stderr.write(`${prefix}${printable(line)}\n`);
  }

  toFile(level: Level, message: string): void {
    if (this.#file === undefined) return;
    try {
      appendFileSync(this.#file, `time="${timestamp(Date.now())}" level=${level} msg=${JSON.stringify(message)}\n`, {
        mode: 0o600,
      });
    } catch (error) {
      // A full disk must not keep `destroy` from freeing it.
      const file = this.#file;
      this.#file = undefined;
      this.warn(`Cannot write ${file}: ${String(error)}`);
    }
  }

  async stage<T>(name: string, work: () => Promise<T>): Promise<T> {
    const stage: { name: string; ms?: number } = { name };
    this.#stages.push(stage);
    const started = performance.now();
    const result = await work();
    stage.ms = performance.now() - started;
    return result;
  }

  /** Stages that took under half a second, or did not finish, are left out. */
  stageTimes(): void {
    const width = Math.max(...this.#stages.map(({ name }) => name.length));
    this.debug('Time elapsed per stage:');
    for (const { name, ms = 0 } of this.#stages) {
      if (ms >= SECOND / 2) this.debug(`${name.padStart(width)}: ${formatDuration(ms)}`);
    }
    this.info(`Time elapsed: ${formatDuration(performance.now() - this.#started)}`);
  }
}
