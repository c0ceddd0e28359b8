// Machines that were asked for and do not exist at all.
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { DAY } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census, Headcount } from '../census.ts';
import { cite, type Finding, refs, target, type Urgency } from '../finding.ts';
import type { Situation } from '../situation.ts';
import type { Role } from '../snapshot.ts';
import { count, explained } from '../wording.ts';

function setFindings(situation: Situation, census: Census): Finding[] {
  const { machineSets, machines, listed, platform } = situation.snapshot;
  const living = census.placements.filter(({ step }) => step !== 'deleting');
  const members = groupBy(living, ({ machine }) => machine.set ?? machine.name.replace(/-[^-]+$/, ''));
  const allSeen = listed.has('Machine') && machines.every(({ whole }) => whole);
  return (platform === 'None' ? [] : machineSets).flatMap((set): Finding[] => {
    const { desired = 0, ready = 0, current = 0 } = set;
    const seen = members.get(set.name)?.length ?? 0;
    // Where its Machines are shown, each speaks for itself.
    const have = allSeen ? seen : seen > 0 ? Math.max(seen, current) : ready;
    if (have >= desired) return [];
    const noun = allSeen || seen > 0 ? 'Machine' : 'ready Machine';
    return [
      {
        code: 'MachineSetShort',
        urgency: set.error ? 'act' : allSeen ? 'wait' : situation.joinUrgency(set.created),
        message: explained(`MachineSet ${set.name} has ${have} of ${count(desired, noun)}`, set.error),
        remedy: `See its events, then its Machines: oc describe machineset ${target(set, MACHINE_NAMESPACE)}`,
        objects: refs('MachineSet', [set]),
        evidence: [cite(set, `${set.name}: ${desired} desired, ${current} current, ${ready} ready`)],
        breaks: census.lossOf([{ role: 'worker' }]),
        needs: ['status', 'hosts', 'instances', 'joining', 'operator:machine-api'],
      },
    ];
  });
}

function shortfallUrgency(situation: Situation, role: Role, { askedBy }: Headcount): Urgency {
  const { version, clock } = situation;
  // The install-config tells what was wanted then. A cluster may since have been made smaller on purpose.
  if (role === 'worker' && askedBy === 'install-config' && clock.over(version?.installed, DAY)) return 'note';
  return situation.joinUrgency(version?.created);
}

function shortfall(situation: Situation, census: Census, role: Role): Finding[] {
  const { listed, installConfig } = situation.snapshot;
  const headcount = role === 'master' ? census.masters : census.workers;
  const { wanted = 0, present, askedBy } = headcount;
  if (present >= wanted || !listed.has('Node') || (role === 'worker' && askedBy === 'sets')) return [];
  const what = `${count(wanted, role)} asked for, ${present} found`;
  return [
    {
      code: role === 'master' ? 'MastersMissing' : 'WorkersMissing',
      urgency: shortfallUrgency(situation, role, headcount),
      message: `No Machine or Node exists for ${wanted - present} of ${count(wanted, `requested ${role}`)}`,
      remedy: 'Check that each host is on and has booted, and look for its request to join: oc get csr',
      objects: [],
      evidence: [
        cite(askedBy === 'install-config' && installConfig ? installConfig : { source: '/api/v1/nodes' }, what),
      ],
      breaks: census.lossOf([{ role }]),
      needs: ['status', 'joining', 'hosts'],
    },
  ];
}

export function replicaFindings(situation: Situation, census: Census): Finding[] {
  return [
    ...shortfall(situation, census, 'master'),
    ...setFindings(situation, census),
    ...shortfall(situation, census, 'worker'),
  ];
}
