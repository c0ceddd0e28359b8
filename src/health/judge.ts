import { causeOf, findRoots } from './cause-graph.ts';
import { Census } from './census.ts';
import type { Finding } from './finding.ts';
import type { Report } from './report.ts';
import { failedTestFindings } from './rules/ci-tests.ts';
import { csrFindings } from './rules/csrs.ts';
import { healthCheckFindings } from './rules/health-checks.ts';
import { hostFindings } from './rules/hosts.ts';
import { logFindings } from './rules/logs.ts';
import { machineFindings } from './rules/machines.ts';
import { nodeFindings } from './rules/nodes.ts';
import { openshift3Findings } from './rules/openshift3.ts';
import { operatorFindings } from './rules/operators.ts';
import { outageFindings } from './rules/outages.ts';
import { podFindings } from './rules/pods.ts';
import { budgetFindings, poolFindings } from './rules/pools.ts';
import { unfinishedNodeFindings } from './rules/reboots.ts';
import { replicaFindings } from './rules/replicas.ts';
import { schedulingFindings } from './rules/scheduling.ts';
import { trustFindings, versionFindings } from './rules/version.ts';
import { type JudgeOptions, Situation } from './situation.ts';
import type { Snapshot } from './snapshot.ts';
import { summarise, uncheckedIn } from './summary.ts';

/** From the ground up, which is the order in which causes are reported. */
const RULES: readonly ((situation: Situation, census: Census) => Finding[])[] = [
  trustFindings,
  healthCheckFindings,
  hostFindings,
  machineFindings,
  csrFindings,
  nodeFindings,
  replicaFindings,
  budgetFindings,
  poolFindings,
  openshift3Findings,
  schedulingFindings,
  podFindings,
  operatorFindings,
  unfinishedNodeFindings,
  outageFindings,
  failedTestFindings,
  logFindings,
  versionFindings,
];

export function findAll(situation: Situation, census: Census): Finding[] {
  return RULES.flatMap((rule) => rule(situation, census));
}

/** Beside something that needs action, these are only noise unless they explain it. */
const ROUTINE = new Set(['OperatorProgressing', 'NodeCordoned']);

export function reportOf(findings: readonly Finding[], situation: Situation, census: Census): Report {
  const all = findRoots(findings.filter(({ urgency }) => urgency !== 'note'));
  const aside = all[0]?.urgent ? all.filter(({ urgent, finding }) => !urgent && ROUTINE.has(finding.code)) : [];
  const roots = all.filter((root) => !aside.includes(root));
  // What Slipway's own operators report only repeats the cause.
  const causes = roots.map(({ finding, symptoms }) => causeOf(finding, symptoms, !situation.ours));
  const settled = roots.length > 0 ? 'progressing' : 'healthy';
  return {
    verdict: roots.some(({ urgent }) => urgent) ? 'needs-action' : settled,
    summary: summarise(situation, census, causes),
    causes,
    notes: [
      ...aside.map(({ finding, symptoms }) => causeOf(finding, symptoms)),
      ...findings.filter(({ urgency }) => urgency === 'note').map((finding) => causeOf(finding)),
    ],
    unchecked: uncheckedIn(situation),
  };
}

export const NO_EVIDENCE: Finding = {
  code: 'NoEvidence',
  urgency: 'act',
  message: 'The input shows nothing about the state of a cluster',
  remedy: 'Give a must-gather, an installer log, or the output of: oc get clusterversion,co,nodes,machines,csr -A',
  objects: [],
  evidence: [],
};

export interface Judgement {
  readonly report: Report;
  readonly situation: Situation;
  readonly census: Census;
  readonly findings: readonly Finding[];
}

/** The report, with what it rests on. */
export function examine(snapshot: Snapshot, options: JudgeOptions = {}): Judgement {
  const situation = new Situation(snapshot, options);
  const census = new Census(situation);
  const findings = findAll(situation, census);
  const report = reportOf(findings.length > 0 || situation.showsState ? findings : [NO_EVIDENCE], situation, census);
  return { report, situation, census, findings };
}

/** Says whether a cluster is healthy, only slow, or in need of action, and why. */
export function judge(snapshot: Snapshot, options: JudgeOptions = {}): Report {
  return examine(snapshot, options).report;
}
