// How a playbook of openshift-ansible went.
import type { Run } from '../../health/snapshot.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';

const TASK_FAILED = /^(?:fatal|failed): \[([^\] ]+)[^\]]*\].{0,200}?=> (.*)/;
const RECAP = /(\S+) : ok=\d+ changed=\d+ unreachable=(\d+) failed=(\d+)/g;
const SUMMARY = /Hosts?: (.{1,600}?) Play: .{1,200}? Task: (.{1,300}?) Message: (.*)/;
const SUMMARY_LINES = 30;
const RESULT_FIELDS = /^(msg|\w*std(err|out)\w*|rc|cmd|changed|failed|start|end|delta|attempts|invocation|results?)$/;
/** The fields of a result that say what went wrong, the most telling first. */
const TELLING = ['msg', 'stderr', 'module_stderr', 'cmd', 'url', 'stdout'];
const FAILED_CHECK = /"(\w+)": \{(?:"changed": \w+, )?"failed": true, "failures"/g;
const PROGRESS_METER = /% Total +% Received.*?(?=curl: |$)/;
const LONGEST_RESULT = 20_000;

/** Reads a task's result, as JSON or as keys on lines of their own. It is seldom whole enough to parse. */
function taskMessage(result: string): string {
  const values = (name: string): string[] =>
    [
      ...result.matchAll(
        new RegExp(`"${name}": (?:"((?:[^"\\\\]|\\\\.){1,2000})|\\[([^\\]]{1,500}))|^${name}: (.*)`, 'gm'),
      ),
    ].map(([, text, items, bare]) => text ?? bare?.replace(/^[|>]-?/, '') ?? items?.replace(/[",]/g, '') ?? '');
  const checks = [...result.matchAll(FAILED_CHECK)].map(([, check]) => check);
  return [...new Set([...checks, ...TELLING.flatMap(values)])]
    .map((text = '') =>
      text
        .replace(/\\[nrt]|\s/g, ' ')
        .replaceAll('\\"', '"')
        .replace(PROGRESS_METER, '')
        .trim(),
    )
    .filter(Boolean)
    .join(': ');
}

export class PlaybookReader implements Reader {
  readonly #page: Page;
  #task = '';
  #result: string | undefined;
  #failure: Run | undefined;
  #summary: { line: Line; texts: string[] } | undefined;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    this.#closeResult();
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

  /** A task's result may go on in lines of its own, as JSON or YAML. */
  #readResult({ text, indent }: Line): void {
    const key = /^(\w+): /.exec(text)?.[1] ?? '';
    const isField = RESULT_FIELDS.test(key);
    if (this.#result === undefined || this.#result.length > LONGEST_RESULT || (indent < 1 && !isField))
      return this.#closeResult();
    this.#result += `${isField ? '\n' : ' '}${text}`;
  }

  #closeResult(): void {
    const failure = this.#failure;
    if (failure && this.#result !== undefined)
      this.#failure = { ...failure, message: [this.#task, taskMessage(this.#result)].filter(Boolean).join(': ') };
    this.#result = undefined;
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
    const task = /^(?:TASK|RUNNING HANDLER):? \[(.*?)\]/.exec(line.text)?.[1];
    const [, host, result] = TASK_FAILED.exec(line.text) ?? [];
    if (line.text.startsWith('FAILED - RETRYING')) this.#record(line, 'running');
    if (!task && !host) return this.#readResult(line);
    this.#closeResult();
    this.#task = task ?? this.#task;
    if (host) this.#fail(line, [host], this.#task);
    this.#result = result;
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
