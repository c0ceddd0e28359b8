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
const CONTINUATION = /^[a-z*"](?!\S*[$#] )/;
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
    const { store } = this.#page;
    const { text, level } = line;
    const earlier = store.settings.run;
    const record = (outcome: Run['outcome'], stage: Stage): void =>
      store.set({ run: { ...origin(line), outcome, stage, message: text } });
    this.#tail = level === 'plain' && CONTINUATION.test(text) ? this.#tail - 1 : 0;
    if (this.#tail > 0 && earlier) store.set({ run: { ...earlier, message: `${earlier.message} ${text}` } });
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
      ) {
        record('failed', failed);
        this.#tail = level === 'plain' ? 0 : LONGEST_TAIL;
      }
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
