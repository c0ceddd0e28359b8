// How a run of `openshift-install`, or of an OpenShift 3 playbook, went.
import type { Run } from '../../health/snapshot.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';
import { OPERATOR_CONDITION, readBlamedOperators, readUnfinishedOperators } from './statements.ts';

type Stage = Run['stage'];

const ORDER: readonly Stage[] = ['config', 'infrastructure', 'bootstrap', 'operators'];

const FAILURES: readonly (readonly [RegExp, Stage])[] = [
  [
    /failed to initialize the cluster|operators were not stable|waiting for openshift-console URL|Cluster initialization failed because|install has not finished/i,
    'operators',
  ],
  [
    /Bootstrap failed to complete|failed to wait for bootstrapping|^(failed )?waiting for (the )?(Kubernetes API|bootstrap-complete|bootstrapping to complete)|bootstrap process timed out/i,
    'bootstrap',
  ],
  [
    /failed to (generate asset "Cluster"|create cluster|apply (using )?Terraform|provision control-plane)|infrastructure was not ready/i,
    'infrastructure',
  ],
  [
    /^(?:\w+ ){0,3}failed to (fetch|load asset|generate asset|create install config)|invalid "install-config.yaml" file/,
    'config',
  ],
];

const PROGRESS: readonly (readonly [RegExp, Stage])[] = [
  [
    /^(Still waiting|Waiting up to .*) for the cluster .*to initialize|^Waiting up to .* (to ensure each cluster operator|for the openshift-console route)|^It is now safe to remove the bootstrap|^Destroying the bootstrap resources|^Bootstrap status: complete/,
    'operators',
  ],
  [
    /^(Still waiting|Waiting up to .*) for (the Kubernetes API|bootstrapping to complete|the bootstrap-complete)|^API v\S+ up$/,
    'bootstrap',
  ],
  [/^Creating (infrastructure resources|cluster)\.\.\./, 'infrastructure'],
];

export function isInstallComplete({ text }: Line): boolean {
  return /^Install complete!/.test(text);
}

export class InstallerReader implements Reader {
  readonly #page: Page;
  /** Under a "Still waiting" line, until the next line that is not part of it. */
  #waiting = false;

  constructor(page: Page) {
    this.#page = page;
  }

  read(line: Line): boolean {
    const { store } = this.#page;
    const { text, level } = line;
    const earlier = store.settings.run;
    const record = (outcome: Run['outcome'], stage: Stage): void =>
      store.set({ run: { ...origin(line), outcome, stage, message: text } });
    if (this.#waiting && text.startsWith('* ')) return true;
    this.#waiting = text.startsWith('Still waiting');
    if (isInstallComplete(line)) {
      record('complete', 'operators');
      return true;
    }
    const failed =
      level === 'info' || this.#waiting ? undefined : FAILURES.find(([pattern]) => pattern.test(text))?.[1];
    // A check before provisioning is reported as a failure to fetch the cluster, too.
    if (failed && !(failed === 'config' && level === 'plain' && !/asset|install-config/.test(text))) {
      // The first line of a failure says what failed, and the rest give advice. Prose about it gives way to the log.
      if (
        earlier?.outcome !== 'failed' ||
        earlier.stage !== failed ||
        !earlier.message ||
        (earlier.quote === earlier.message && level !== 'plain')
      )
        record('failed', failed);
      if (failed === 'operators' && !readBlamedOperators(text, line, store)) readUnfinishedOperators(line, store);
      store.note({ ...origin(line), text, level: 'fatal' });
      return true;
    }
    // The installer lists the operators' conditions only once it has given up.
    if (earlier?.outcome !== 'failed' && OPERATOR_CONDITION.test(text))
      store.set({ run: { source: line.source, outcome: 'failed', stage: 'operators', message: '' } });
    const stage = PROGRESS.find(([pattern]) => pattern.test(text))?.[1];
    if (!stage) return false;
    if (earlier?.outcome !== 'failed' || ORDER.indexOf(stage) > ORDER.indexOf(earlier.stage)) record('running', stage);
    if (stage === 'bootstrap') store.note({ ...origin(line), text, level: 'info' });
    return true;
  }
}

const TASK_FAILED = /^(?:fatal|failed): \[([^\] ]+)[^\]]*\].{0,200}?=> (.*)/;
const RECAP = /(\S+) : ok=\d+ changed=\d+ unreachable=(\d+) failed=(\d+)/g;
const SUMMARY = /Hosts?: (.{1,600}?) Play: .{1,200}? Task: (.{1,300}?) Message: (.*)/;
const SUMMARY_LINES = 30;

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
    else if (this.#failure && text.startsWith('"msg": "') && this.#failure.message === this.#task)
      this.#fail(line, [], `${this.#task}: ${taskMessage(text)}`);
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
