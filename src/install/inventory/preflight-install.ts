import { workloadOf } from '../../evidence/preflight/read-facts.ts';
import type { Finding } from '../../health/finding.ts';
import { installFindings, type PlannedHost } from '../../health/preflight/install.ts';
import { preflightReport } from '../../health/preflight/report.ts';
import type { Report } from '../../health/report.ts';
import { count, list } from '../../health/wording.ts';
import { consoleDeployment } from '../../operators/console/manifests.ts';
import { describeProblem, problemSource } from '../../system/errors.ts';
import type { ClusterPlan, Remark, Role } from '../plan.ts';
import type { ClusterHost } from './cluster-hosts.ts';
import { placeOf, quoted } from './values.ts';

export interface IntendedInstall {
  readonly plan?: Pick<ClusterPlan, 'masters' | 'workers'>;
  /** Where there are hosts, they stand in for the plan's pools. */
  readonly hosts?: readonly ClusterHost[];
  readonly remarks?: readonly Remark[];
}

const REMARK_CODES = { refused: 'RealInstallWouldRefuse', mapped: 'SettingMapped', 'not-exercised': 'NotExercised' };

function fromInventory(host: ClusterHost): PlannedHost {
  const { schedulable } = host;
  return {
    name: host.nodeName?.value ?? host.name,
    role: host.role,
    source: placeOf(host),
    labels: host.labels?.value,
    cordonSetting: schedulable?.value === false ? quoted(schedulable, 'openshift_schedulable=false') : undefined,
  };
}

function fromPlan(plan: IntendedInstall['plan']): PlannedHost[] {
  return Object.entries({ master: plan?.masters, worker: plan?.workers }).flatMap(([role, pool]) =>
    Array.from({ length: pool?.replicas ?? 0 }, (_, index) => ({
      name: pool?.hosts[index] ?? `${role}-${index}`,
      role: role as Role,
      source: 'install-config.yaml',
    })),
  );
}

function asNote(remark: Remark): Finding {
  return {
    code: REMARK_CODES[remark.kind],
    urgency: 'note',
    message: describeProblem(remark),
    remedy: '',
    objects: [],
    evidence: [{ source: problemSource(remark), text: remark.path }],
  };
}

/** Says whether the cluster that an install would make can work. No host is contacted. */
export function preflightInstall({ plan, hosts, remarks = [] }: IntendedInstall): Report {
  const planned = hosts?.map(fromInventory) ?? fromPlan(plan);
  const required = [consoleDeployment('', 1)].map(({ object }) => workloadOf(object, 'the release'));
  const sizes = ['master', 'worker'].map((role) => count(planned.filter((host) => host.role === role).length, role));
  return preflightReport([...installFindings(planned, required), ...remarks.map(asNote)], {
    clear: `Nothing stands in the way of installing ${list(sizes)}`,
    unchecked: ['The machines themselves: none was contacted'],
  });
}
