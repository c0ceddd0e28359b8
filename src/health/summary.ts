// The first and last words of a report: what it comes to, and what it could not see.
import type { Census, Headcount } from './census.ts';
import type { Cause } from './report.ts';
import type { Situation } from './situation.ts';
import { count, excerpt, list } from './wording.ts';

const MACHINE_CODES = /^(Machine|Node|Csr|Host|Workers|Masters)/;

function shortOf({ ready, wanted = 0 }: Headcount, noun: string): string[] {
  return ready < wanted ? [`${ready} of ${count(wanted, noun)}`] : [];
}

function allWell({ snapshot }: Situation, { masters, workers }: Census): string {
  const machines = [count(masters.ready, 'master'), count(workers.ready, 'worker')].filter(
    (part) => !part.startsWith('0'),
  );
  const { operators, nodes } = snapshot;
  const parts = [
    ...(machines.length > 0 && nodes.length > 0
      ? [`${list(machines)} ${masters.ready + workers.ready === 1 ? 'is' : 'are'} Ready`]
      : []),
    ...(operators.length > 0 && nodes.length > 0
      ? [`${count(operators.length, 'operator')} ${operators.length === 1 ? 'is' : 'are'} available`]
      : []),
  ];
  return parts.length > 0 ? parts.join(', and ') : 'Nothing in the input needs action';
}

function headline(situation: Situation, census: Census, causes: readonly Cause[]): string {
  const [first] = causes;
  if (!first) return allWell(situation, census);
  const short = [...shortOf(census.masters, 'master'), ...shortOf(census.workers, 'worker')];
  // An unlinked Machine has its Node, so a count of Ready machines alone would mislead.
  const aboutCounts = ({ code }: Cause): boolean =>
    MACHINE_CODES.test(code) && (situation.ours || code !== 'MachineNotLinked');
  if (short.length > 0 && situation.snapshot.listed.has('Node') && causes.some(aboutCounts))
    return `${list(short)} are Ready`;
  return first.message.split(': ', 1)[0] ?? first.message;
}

export function summarise(situation: Situation, census: Census, causes: readonly Cause[]): string {
  const { nodes, machines } = situation.snapshot;
  const simulated = [
    ...nodes.map(({ bootedAs }) => bootedAs),
    ...machines.map(({ instanceType }) => instanceType),
  ].includes('simulated');
  return headline(situation, census, causes) + (simulated ? ' (simulated nodes)' : '');
}

export function uncheckedIn({ snapshot, clock }: Situation): string[] {
  const { versions, operators, nodes, machines, csrs, listed, platform } = snapshot;
  const expected: [kind: string, shown: boolean, command: string][] = [
    ['ClusterVersion', versions.length > 0, 'oc get clusterversion'],
    ['ClusterOperator', operators.length > 0, 'oc get co'],
    ['Node', nodes.length > 0, 'oc get nodes'],
    ['Machine', machines.length > 0 || platform === 'None', 'oc get machines -A'],
    ['CertificateSigningRequest', csrs.length > 0, 'oc get csr'],
  ];
  const absent = expected.filter(([kind, shown]) => !shown && !listed.has(kind));
  return [
    ...snapshot.unchecked.map((what) => excerpt(what)),
    ...absent.map(([kind, , command]) => `${kind}s (${command})`),
    ...(!clock.exact && clock.now > 0
      ? ['The time of capture: ages count from the latest time in the input (set it with --at)']
      : []),
  ];
}
