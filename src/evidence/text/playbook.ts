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
    const { text } = line;
    const { store } = this.#page;
    this.#task = /^(?:TASK|RUNNING HANDLER) \[(.*?)\]/.exec(text)?.[1] ?? this.#task;
    const [, host, result = ''] = TASK_FAILED.exec(text) ?? [];
    if (text.includes('...ignoring')) {
      this.#failure = undefined;
      return true;
    }
    if (host) this.#fail(line, [host], [this.#task, taskMessage(result)].filter(Boolean).join(': '));
    else this.#readResult(line);
    if (host) this.#resultLines = taskMessage(result) ? 0 : SUMMARY_LINES;
    if (/^Failure summary:|^1\. Hosts?: /.test(text)) this.#summary ??= { line, texts: [] };
    if (this.#summary && this.#summary.texts.length < SUMMARY_LINES && text) {
      const last = this.#summary.texts.at(-1) ?? '';
      if (text === '2.' || /^2\. Hosts?:/.test(text) || (/^Message:/.test(last) && line.indent < 2)) this.end();
      else this.#summary.texts.push(text);
    }
    const [, phase] = /^([\w ]{3,50}?) : In Progress \(/.exec(text) ?? [];
    if (phase && !this.#failure) this.#fail(line, [], `it stopped in the phase ${phase}`);
    const recap = [...(text.includes(' : ok=') ? text.matchAll(RECAP) : [])];
    const failedOn = recap
      .filter(([, , unreachable, failed]) => unreachable !== '0' || failed !== '0')
      .map(([, name = '']) => name);
    if (failedOn.length > 0 && !this.#failure) this.#fail(line, failedOn, '');
    if (recap.length > 0 && !store.settings.run)
      store.set({ run: { ...origin(line), outcome: 'complete', stage: 'playbook', message: text } });
    if (text.startsWith('FAILED - RETRYING') && !store.settings.run)
      store.set({ run: { ...origin(line), outcome: 'running', stage: 'playbook', message: text } });
    return recap.length > 0;
  }
}
