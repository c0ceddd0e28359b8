// How a playbook of openshift-ansible went.
import type { Run } from '../../health/snapshot.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';

const TASK_FAILED = /^(?:fatal|failed): \[([^\] ]+)[^\]]*\].{0,200}?=> (.*)/;
const RECAP = /(\S+) : ok=\d+ changed=\d+ unreachable=(\d+) failed=(\d+)/g;
const SUMMARY = /Hosts?: (.{1,600}?) Play: .{1,200}? Task: (.{1,300}?) Message: (.*)/;
const SUMMARY_LINES = 30;
const RESULT_FIELDS = /^(msg|\w*std(err|out)\w*|rc|cmd|changed|start|end|delta|attempts|invocation|results?)$/;

function taskMessage(result: string): string {
  const field = (name: string): string | undefined =>
    new RegExp(`"${name}": "((?:[^"\\\\]|\\\\.){1,2000})`).exec(result)?.[1];
  const message = field('msg');
  return [message, !message || /non-zero/.test(message) ? field('stderr') : undefined]
    .filter(Boolean)
    .join(': ')
    .replace(/\\[nrt]/g, ' ')
    .replaceAll('\\"', '"');
}

export class PlaybookReader implements Reader {
  readonly #page: Page;
  #task = '';
  #resultLines = 0;
  #inMessage = false;
  #failure: Run | undefined;
  #summary: { line: Line; texts: string[] } | undefined;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    const [, hosts, task, message] = SUMMARY.exec(this.#summary?.texts.join(' ') ?? '') ?? [];
    if (hosts && this.#summary) this.#fail(this.#summary.line, hosts.split(', '), `${task}: ${message}`);
    if (this.#failure) this.#page.store.set({ run: this.#failure });
    this.#summary = undefined;
    this.#failure = undefined;
  }

  #fail(line: Line, hosts: readonly string[], message: string): void {
    const before = this.#failure?.message.startsWith(this.#task) ? (this.#failure.hosts ?? []).slice(0, 100) : [];
    this.#failure = {
      source: line.source,
      outcome: 'failed',
      stage: 'playbook',
      message,
      hosts: [...new Set([...before, ...hosts])],
    };
  }

  /** A task's result may follow on lines of its own, as JSON or YAML. */
  #readResult({ text, indent }: Line): void {
    if (indent < 1) this.#resultLines = 0;
    if (!this.#failure || this.#resultLines-- <= 0) return;
    const [, key, value = text] = /^"?(\w+)"?: (.*)/.exec(text) ?? [];
    const isField = key !== undefined && RESULT_FIELDS.test(key);
    if (isField) this.#inMessage = /^(msg|\w*stderr)$/.test(key);
    const words = isField ? value.replace(/^\|-?$/, '') : text;
    if (this.#inMessage && words) this.#failure = { ...this.#failure, message: `${this.#failure.message}: ${words}` };
  }

  read(line: Line): boolean {
    if (line.text.includes('...ignoring')) {
      this.#failure = undefined;
      return true;
    }
    this.#readTask(line);
    this.#readSummary(line);
    return this.#readRecap(line);
  }

  #readTask(line: Line): void {
    this.#task = /^(?:TASK|RUNNING HANDLER) \[(.*?)\]/.exec(line.text)?.[1] ?? this.#task;
    if (line.text.startsWith('FAILED - RETRYING')) this.#record(line, 'running');
    const [, host, result = ''] = TASK_FAILED.exec(line.text) ?? [];
    if (!host) return this.#readResult(line);
    const message = taskMessage(result);
    this.#fail(line, [host], [this.#task, message].filter(Boolean).join(': '));
    this.#resultLines = message ? 0 : SUMMARY_LINES;
  }

  /** Collects the first entry of the failure summary. */
  #readSummary(line: Line): void {
    const { text, indent } = line;
    if (/^Failure summary:|^1\. Hosts?: /.test(text)) this.#summary ??= { line, texts: [] };
    const texts = this.#summary?.texts;
    if (!texts || texts.length >= SUMMARY_LINES || !text) return;
    if (/^2\. Hosts?:/.test(text) || (texts.at(-1)?.startsWith('Message:') && indent < 2)) this.end();
    else texts.push(text);
  }

  #readRecap(line: Line): boolean {
    const [, phase] = /^([\w ]{3,50}?) : In Progress \(/.exec(line.text) ?? [];
    if (phase && !this.#failure) this.#fail(line, [], `it stopped in the phase ${phase}`);
    if (!line.text.includes(' : ok=')) return false;
    const failed = [...line.text.matchAll(RECAP)].filter(([, , ...counts]) => counts.some((count) => count !== '0'));
    if (failed.length === 0) this.#record(line, 'complete');
    else if (!this.#failure)
      this.#fail(
        line,
        failed.map(([, host = '']) => host),
        '',
      );
    return true;
  }

  /** A playbook may wrap the installer, whose own log says more. */
  #record(line: Line, outcome: Run['outcome']): void {
    const { store } = this.#page;
    const { run } = store.settings;
    if (run && (run.stage !== 'playbook' || run.outcome === 'failed')) return;
    store.set({ run: { ...origin(line), outcome, stage: 'playbook', message: line.text } });
  }
}
