// Whether a cluster that does not exist yet would work as it is planned.
import { Label } from '../../api/names.ts';
import { MASTER_TAINT } from '../../api/roles.ts';
import { citeAll, type Finding, refs } from '../finding.ts';
import type { Fact, Role, Sourced } from '../snapshot.ts';
import { count } from '../wording.ts';
import type { Candidate, Workload } from './facts.ts';
import { findMisfits } from './placement.ts';
import { placementFindings } from './placement-findings.ts';

export interface PlannedHost extends Fact {
  readonly role: Role;
  readonly labels?: Readonly<Record<string, string>>;
  readonly cordonSetting?: Sourced;
}

function asNode(host: PlannedHost, compact: boolean): Candidate {
  const isMaster = host.role === 'master';
  const roles = [
    ...(isMaster ? [Label.master, Label.controlPlane] : []),
    ...(!isMaster || compact ? [Label.worker] : []),
  ];
  return {
    ...host,
    labels: {
      'kubernetes.io/hostname': host.name,
      'kubernetes.io/os': 'linux',
      ...host.labels,
      ...Object.fromEntries(roles.map((label) => [label, ''])),
    },
    taints: isMaster && !compact ? [MASTER_TAINT] : [],
    cordoned: host.cordonSetting !== undefined,
  };
}

function quorumFindings(masters: readonly PlannedHost[]): Finding[] {
  if ([1, 3, 5].includes(masters.length)) return [];
  const reason =
    masters.length % 2 === 0 ? 'an even number survives no more failures than one fewer' : 'more only slow etcd down';
  return [
    {
      code: 'UnsupportedMasterCount',
      urgency: 'act',
      message: `A cluster needs 1, 3 or 5 masters for etcd's quorum, not ${masters.length}: ${reason}`,
      remedy: 'Add or remove a master.',
      objects: refs('Node', masters),
      evidence: citeAll(masters, ({ name }) => `${name} is one of ${count(masters.length, 'master')}`),
    },
  ];
}

/** Without workers, the masters take ordinary pods too. */
export function installFindings(hosts: readonly PlannedHost[], workloads: readonly Workload[]): Finding[] {
  const masters = hosts.filter(({ role }) => role === 'master');
  const nodes = hosts.map((host) => asNode(host, masters.length === hosts.length));
  const ordinary: Workload = {
    kind: 'Pod',
    name: 'ordinary pods',
    source: hosts[0]?.source ?? '',
    replicas: 1,
    pod: {},
  };
  const notes = placementFindings(findMisfits([ordinary], nodes)).map(
    (finding): Finding => ({ ...finding, urgency: 'note', symptoms: [] }),
  );
  return [...quorumFindings(masters), ...placementFindings(findMisfits(workloads, nodes)), ...notes];
}
