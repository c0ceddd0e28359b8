// Whether an install is complete. It asks more than `judge` does, and explains with the same rules.
import { SECOND } from '../system/duration.ts';
import { Exit, type ExitCode } from '../system/errors.ts';
import { Census } from './census.ts';
import { cite, citeAll, type Finding, holds, refs } from './finding.ts';
import { findAll, reportOf } from './judge.ts';
import { needsOf } from './operator-graph.ts';
import type { Report } from './report.ts';
import { stateOf } from './rules/operators.ts';
import { type JudgeOptions, Situation } from './situation.ts';
import type { OperatorFact, Snapshot } from './snapshot.ts';
import { excerpt, explained, subject } from './wording.ts';

export type ConsoleProbe =
  | { readonly state: 'answered' | 'pending' }
  | { readonly state: 'failed'; readonly url?: string; readonly reason: string }
  | { readonly state: 'not-probed'; readonly reason: string };

export interface InstallOptions extends JudgeOptions {
  readonly now: number;
  readonly console: ConsoleProbe;
  readonly timedOut?: boolean;
}

export interface InstallVerdict {
  readonly report: Report;
  /** `failed` means a cause that cannot heal. Time alone can change `waiting`, so judge again at least every few seconds. */
  readonly state: 'complete' | 'waiting' | 'failed';
  /** What to exit with on stopping now. */
  readonly exit: ExitCode;
}

/** How long the conditions of OpenShift's operators must stand before they are believed. */
const QUIET = 30 * SECOND;

const WAITING = { urgency: 'wait', objects: [], evidence: [], general: true } as const;

const WORKERS_UNKNOWN: Finding = {
  code: 'WorkersUnknown',
  urgency: 'act',
  message: 'The cluster does not say how many workers it should have: it has no MachineSets and no install-config',
  remedy: 'Run the command again with --workers N.',
  objects: [],
  evidence: [],
};

function machinesAreThere({ snapshot }: Situation, census: Census, findings: readonly Finding[]): boolean {
  const { masters, workers, placements } = census;
  // With a count given, that many will do. Otherwise every Machine is one that somebody asked for.
  const requested = placements.filter(
    ({ machine, step }) => step !== 'deleting' && (machine.role === 'master' ? masters : workers).askedBy !== 'option',
  );
  const setsFull = workers.askedBy === 'option' || !findings.some(({ code }) => code === 'MachineSetShort');
  const mastersUp = masters.wanted !== undefined || masters.ready === masters.present;
  return (
    snapshot.nodes.length > 0 && !census.short && setsFull && mastersUp && requested.every((one) => census.isReady(one))
  );
}

function versionIsDone({ version, ours }: Situation): boolean {
  if (!version || (ours && version.behind)) return false;
  return holds(version, 'Available') && holds(version, 'Progressing', 'False') && !holds(version, 'Failing');
}

/** Operators with good conditions that cannot be believed yet. */
function unsettledFindings({ snapshot, ours, version, clock }: Situation): Finding[] {
  const isFresh = ({ conditions }: OperatorFact): boolean =>
    ['Available', 'Progressing', 'Degraded'].some((type) => clock.within(conditions[type]?.since, QUIET));
  const operators = snapshot.operators.filter(
    (operator) => !stateOf(operator) && (ours ? operator.version !== version?.desired : isFresh(operator)),
  );
  const sets = ours ? snapshot.machineSets.filter(({ behind }) => behind) : [];
  const lagging = [
    {
      kind: 'ClusterOperator',
      noun: 'Operator',
      facts: operators,
      what: ours ? 'reported the desired version' : 'been quiet for 30 seconds',
    },
    { kind: 'MachineSet', noun: 'MachineSet', facts: sets, what: 'been seen by the controller' },
  ];
  return lagging
    .filter(({ facts }) => facts.length > 0)
    .map(({ kind, noun, facts, what }) => ({
      code: 'NotSettled',
      urgency: 'wait',
      message: `${subject(noun, facts, 'has|have')} not yet ${what}`,
      remedy: 'Wait. If it keeps changing, watch it: oc get co -w',
      objects: refs(kind, facts),
      evidence: citeAll<OperatorFact | Snapshot['machineSets'][number]>(facts, ({ name }) => `${name} has not ${what}`),
      needs: ['status'],
    }));
}

function consoleFindings(probe: ConsoleProbe): Finding[] {
  const remedy =
    'Check its pods, and that this host can resolve and reach its address: oc get pods -n openshift-console';
  if (probe.state === 'pending')
    return [{ ...WAITING, code: 'ConsoleNotAnswering', message: 'The console has not answered yet', remedy }];
  if (probe.state !== 'failed') return [];
  return [
    {
      ...WAITING,
      code: 'ConsoleNotAnswering',
      message: explained('The console does not answer', [probe.url, probe.reason].filter(Boolean).join(': ')),
      remedy,
      evidence: [cite({ source: probe.url ?? 'console' }, probe.reason)],
      general: false,
      needs: ['operator:console', 'machines', ...needsOf('console')],
    },
  ];
}

/** Covers the start, when there is not yet an object for a rule to find fault with. */
function notStarted(what: string): Finding {
  return {
    ...WAITING,
    code: 'InstallIncomplete',
    message: `The install has not finished: ${what}`,
    remedy: 'See how far it is: oc get clusterversion,co,nodes',
  };
}

function exitOf(situation: Situation, census: Census, findings: readonly Finding[], probe: ConsoleProbe): ExitCode {
  const { operators, unreachable } = situation.snapshot;
  const has = (wanted: string): boolean => findings.some(({ code }) => code === wanted);
  if (unreachable) return Exit.notInitialised;
  if (!machinesAreThere(situation, census, findings)) return Exit.machinesMissing;
  if (!versionIsDone(situation) || has('OperatorsNotRunning') || probe.state === 'failed') return Exit.notInitialised;
  if (operators.length === 0 || operators.some(stateOf) || has('NotSettled')) return Exit.notSettled;
  return probe.state === 'pending' ? Exit.notInitialised : Exit.success;
}

export function judgeInstall(snapshot: Snapshot, options: InstallOptions): InstallVerdict {
  const situation = new Situation(snapshot, options);
  const census = new Census(situation);
  const probe = options.console;
  const conclude = (findings: readonly Finding[], state: InstallVerdict['state'], exit: ExitCode): InstallVerdict => {
    const report = reportOf(findings, situation, census);
    const unchecked =
      probe.state === 'not-probed' ? [...report.unchecked, `The console: ${excerpt(probe.reason)}`] : report.unchecked;
    const verdict = state === 'failed' || (state === 'waiting' && options.timedOut) ? 'needs-action' : report.verdict;
    return { report: { ...report, verdict, unchecked }, state, exit };
  };
  if (!census.workers.askedBy && !snapshot.unreachable) return conclude([WORKERS_UNKNOWN], 'failed', Exit.usage);

  const findings = [...findAll(situation, census), ...unsettledFindings(situation)];
  const exit = exitOf(situation, census, findings, probe);
  if (exit === Exit.success)
    return conclude(
      findings.map((finding) => ({ ...finding, urgency: 'note' })),
      'complete',
      exit,
    );

  if (snapshot.nodes.length === 0) findings.push(notStarted('there is no Node yet'));
  if (!versionIsDone(situation)) findings.push(notStarted('the ClusterVersion is not done'));
  if (snapshot.operators.length === 0) findings.push(notStarted('there is no ClusterOperator yet'));
  const hopeless = exit === Exit.machinesMissing && findings.some(({ final }) => final);
  return conclude([...findings.map(asCause(exit)), ...consoleFindings(probe)], hopeless ? 'failed' : 'waiting', exit);
}

/** To `judge` an old install-config is only a hint, but here it is the request. */
function asCause(exit: ExitCode): (finding: Finding) => Finding {
  return (finding) =>
    exit === Exit.machinesMissing && finding.code === 'WorkersMissing' && finding.urgency === 'note'
      ? { ...finding, urgency: 'act' }
      : finding;
}
