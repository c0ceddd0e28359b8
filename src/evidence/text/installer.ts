// How a run of `openshift-install` went.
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
    /Bootstrap failed to complete|failed to wait for bootstrapping|^(failed )?waiting for (the )?(Kubernetes API|bootstrap-complete|bootstrapping to complete)|bootstrap process timed out|error while checking pod status/i,
    'bootstrap',
  ],
  [
    /failed to (generate asset "Cluster"|create cluster|apply (using )?Terraform|provision control-plane)|infrastructure was not ready/i,
    'infrastructure',
  ],
  [
    /^(?:\w+ ){0,3}failed to (fetch [A-Z][\w ()]{1,60}: |load asset|generate asset|create install config)|invalid "install-config.yaml" file/,
    'config',
  ],
];

const PROGRESS: readonly (readonly [RegExp, Stage])[] = [
  [
    /^(Still waiting|Waiting up to .*) for the cluster .*to initialize|^Waiting up to .* (to ensure each cluster operator|for the openshift-console route)|^It is now safe to remove the bootstrap|^Destroying the bootstrap resources|^Bootstrap status: complete|^bootkube\.service complete/,
    'operators',
  ],
  [
    /^(Still waiting|Waiting up to .*) for (the Kubernetes API|bootstrapping to complete|the bootstrap-complete)|^API v\S+ up$|^Pod Status:|^All self-hosted control plane components/,
    'bootstrap',
  ],
  [/^Creating (infrastructure resources|cluster)\.\.\./, 'infrastructure'],
];

/** The rest of a wrapped line, or an item of a list of errors. */
const CONTINUATION = /^[a-z*"](?!\S*(?: \S+)?[$#] )/;
const LONGEST_TAIL = 6;

export function isInstallComplete({ text }: Line): boolean {
  return /^Install complete!/.test(text);
}

export class InstallerReader implements Reader {
  readonly #page: Page;
  /** Under a "Still waiting" line, until the next line that is not part of it. */
  #waiting = false;
  /** How many more lines may continue the message of a failure. */
  #tail = 0;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    this.#tail = 0;
  }

  read(line: Line): boolean {
    this.#continueFailure(line);
    if (this.#waiting && line.text.startsWith('* ')) return true;
    this.#waiting = line.text.startsWith('Still waiting');
    if (!isInstallComplete(line)) return this.#readFailure(line) || this.#readProgress(line);
    this.#record(line, 'complete', 'operators');
    return true;
  }

  get #failure(): Run | undefined {
    const { run } = this.#page.store.settings;
    return run?.outcome === 'failed' ? run : undefined;
  }

  #record(line: Line, outcome: Run['outcome'], stage: Stage, message = line.text): void {
    this.#page.store.set({ run: { ...origin(line), outcome, stage, message } });
  }

  #continueFailure({ text, level }: Line): void {
    const run = this.#failure;
    this.#tail = level === 'plain' && CONTINUATION.test(text) ? this.#tail - 1 : 0;
    if (this.#tail > 0 && run) this.#page.store.set({ run: { ...run, message: `${run.message} ${text}` } });
  }

  #readFailure(line: Line): boolean {
    const { text, level } = line;
    const { store } = this.#page;
    const earlier = this.#failure;
    // The installer lists the operators' conditions only once it has given up.
    if (!earlier && OPERATOR_CONDITION.test(text)) this.#record(line, 'failed', 'operators', '');
    const stage = level === 'info' || this.#waiting ? undefined : FAILURES.find(([pattern]) => pattern.test(text))?.[1];
    if (!stage) return false;
    // The first line of a failure says what failed, and the rest give advice. Prose about it gives way to the log.
    const wasProse = earlier?.quote === earlier?.message;
    if (earlier?.stage !== stage || !earlier.message || (wasProse && level !== 'plain')) {
      this.#record(line, 'failed', stage);
      this.#tail = level === 'plain' ? 0 : LONGEST_TAIL;
    }
    if (stage === 'operators' && !readBlamedOperators(text, line, store)) readUnfinishedOperators(line, store);
    store.note({ ...origin(line), text, level: 'fatal' });
    return true;
  }

  #readProgress(line: Line): boolean {
    const stage = PROGRESS.find(([pattern]) => pattern.test(line.text))?.[1];
    if (!stage) return false;
    // Waiting again at the same stage does not undo a failure; getting further does.
    const failed = this.#failure;
    if (!failed || ORDER.indexOf(stage) > ORDER.indexOf(failed.stage)) this.#record(line, 'running', stage);
    const level = /^Pod Status:\S+ (?!Ready)/.test(line.text) ? 'warning' : 'info';
    if (stage === 'bootstrap') this.#page.store.note({ ...origin(line), text: line.text, level });
    return true;
  }
}
