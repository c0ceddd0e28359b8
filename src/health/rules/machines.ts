// Each Machine that is not a Ready Node, named with the step at which it stopped.
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census, Placement, Step } from '../census.ts';
import { citeAll, EVIDENCE_SHOWN, type Finding, type Impact, refs, target, type Urgency, when } from '../finding.ts';
import { recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { CsrFact, MachineFact } from '../snapshot.ts';
import { explained, subject } from '../wording.ts';

/** A controller that is running acts on an object well within this. */
const CONTROLLER_PATIENCE = 5 * MINUTE;
const DRAIN_PATIENCE = 20 * MINUTE;

const CONTROLLER_LOG = `oc logs deploy/machine-api-controllers -n ${MACHINE_NAMESPACE} --all-containers`;

interface Stop {
  readonly code: string;
  readonly verb: string;
  readonly remedy: (machine: string, placement: Placement) => string;
  readonly final?: boolean;
  readonly needs?: readonly Impact[];
}

const STOPS: Readonly<Record<Exclude<Step, 'linked'> | 'drain-blocked', Stop>> = {
  failed: {
    code: 'MachineFailed',
    verb: 'has failed|have failed',
    remedy: (machine) =>
      `A Failed Machine is never retried. Correct the cause, then have it replaced: oc delete machine ${machine}`,
    final: true,
    needs: ['instances'],
  },
  'boot-failed': {
    code: 'MachineBootFailed',
    verb: 'did not boot',
    remedy: (machine) => `Correct the cause, then have it replaced: oc delete machine ${machine}`,
    final: true,
  },
  'powered-off': {
    code: 'MachinePoweredOff',
    verb: 'is powered off|are powered off',
    remedy: (machine) => `Power the instance on, or have it replaced: oc delete machine ${machine}`,
  },
  'no-instance': {
    code: 'MachineNotProvisioned',
    verb: 'has no instance yet|have no instance yet',
    remedy: (machine) => `See what the provider says: oc describe machine ${machine}`,
    needs: ['hosts', 'instances', 'status'],
  },
  'never-asked': {
    code: 'MachineNeverJoined',
    verb: 'is Provisioned but has not joined|are Provisioned but have not joined',
    remedy: (machine) =>
      `Read the instance's console: it must boot, fetch its config and reach the API. Check for requests with oc get csr. To try a new instance: oc delete machine ${machine}`,
    needs: ['joining'],
  },
  'csr-pending': {
    code: 'CsrPending',
    verb: 'is waiting for its client certificate|are waiting for their client certificates',
    remedy: (_, { csrs }) => approveRemedy(csrs.filter(({ state }) => state === 'pending')),
    needs: ['status'],
  },
  'no-node': {
    code: 'NodeNeverRegistered',
    verb: 'has a certificate but no Node|have certificates but no Node',
    remedy: () => "Read the kubelet's log on the host: journalctl -u kubelet",
  },
  'no-link': {
    code: 'MachineNotLinked',
    verb: 'has a Node but no link to it (no nodeRef)|have Nodes but no link to them (no nodeRef)',
    remedy: (machine) =>
      `The Machine and its Node must share a providerID or an InternalIP; a second network often breaks that. Compare oc get nodes -o wide with: oc get machine ${machine} -o yaml`,
    needs: ['status'],
  },
  'node-gone': {
    code: 'NodeMissing',
    verb: 'has lost its Node|have lost their Nodes',
    remedy: (machine) =>
      `Restart the host so that it registers again, or have it replaced: oc delete machine ${machine}`,
  },
  'drain-blocked': {
    code: 'DrainBlocked',
    verb: 'cannot be drained',
    remedy: () => 'Give the workload another replica or relax its disruption budget. Find it with: oc get pdb -A',
  },
  deleting: {
    code: 'MachineDeleting',
    verb: 'is being deleted|are being deleted',
    remedy: (machine) => `If it stays, look for a lifecycle hook or a blocked drain: oc describe machine ${machine}`,
    needs: ['drain', 'instances'],
  },
};

export function approveRemedy(csrs: readonly CsrFact[]): string {
  const [first] = csrs;
  if (!first) return 'It is approved but not signed. Check the signer: oc get co kube-controller-manager';
  if (first.refused)
    return `Approve it only if the host really owns every name and address in it: oc describe csr ${target(first)}`;
  const names = csrs.slice(0, EVIDENCE_SHOWN).map((csr) => target(csr));
  return `If these hosts are yours, approve them, and then the requests that follow: oc adm certificate approve ${names.join(' ')}`;
}

/** The reasons of conditions that mean trouble at a step. Old cloud providers set a failed condition to True. */
const TROUBLE: Readonly<Partial<Record<Step, RegExp>>> = {
  deleting: /^(DrainBlocked|DrainError|HookPresent)$/,
  'no-link': /^(AmbiguousNode|ProviderIDMismatch)$/,
};
const PROVIDER_TROUBLE = /^(BootFailed|CreateFailed|MachineCreationFailed|ErrorCheckingProvider|InstanceMissing)$/;

/** What the Machine, or the approver, says is wrong. */
function complaintOf({ machine, step, csrs }: Placement): string | undefined {
  const refused = step === 'csr-pending' ? csrs.find((csr) => csr.state === 'pending' && csr.refused) : undefined;
  if (refused) return `${refused.name} was refused: ${refused.refused}`;
  const reasons = TROUBLE[step];
  const conditions = [machine.conditions.Drained, ...Object.values(machine.conditions)];
  const condition = conditions.find((one) => (reasons ?? PROVIDER_TROUBLE).test(one?.reason ?? ''));
  return (reasons ? undefined : machine.error) ?? condition?.message ?? condition?.reason;
}

function urgencyOf(placement: Placement, complaint: string | undefined, situation: Situation): Urgency {
  const { machine, step, node, csrs } = placement;
  const { clock } = situation;
  const after = (late: boolean): Urgency => (late ? 'act' : 'wait');
  if (step === 'deleting') return after(clock.over(machine.deleted, DRAIN_PATIENCE));
  if (complaint || ['failed', 'boot-failed', 'powered-off', 'node-gone'].includes(step)) return 'act';
  if (step === 'no-link')
    return after(clock.over(node?.created ?? machine.created, node ? CONTROLLER_PATIENCE : situation.patience));
  if (step === 'csr-pending') return after(csrs.some(({ created }) => clock.over(created, CONTROLLER_PATIENCE)));
  if (!machine.phase) return after(clock.over(machine.created, CONTROLLER_PATIENCE));
  return situation.joinUrgency(machine.created);
}

function stopOf({ machine, step }: Placement): Stop | undefined {
  if (step === 'linked') return undefined;
  const blocked = step === 'deleting' && /^Drain(Blocked|Error)$/.test(machine.conditions.Drained?.reason ?? '');
  return STOPS[blocked ? 'drain-blocked' : step];
}

function describe(machine: MachineFact, { clock }: Situation): string {
  const details = [
    machine.instanceState && `instance ${machine.instanceState}`,
    machine.node && `node ${machine.node}`,
  ];
  const age = clock.lasting(machine.created).replace(' for ', 'age ');
  return [`${machine.name}: phase ${machine.phase ?? 'unset'}`, ...details, age].filter(Boolean).join(', ');
}

function stepDetail(step: Step, { snapshot }: Situation): string | undefined {
  const seen =
    snapshot.listed.has('CertificateSigningRequest') &&
    snapshot.csrs.every(({ node, use }) => node || use !== 'client');
  return step === 'never-asked' && seen ? 'the instance is up but never asked for a certificate' : undefined;
}

interface Stopped extends Placement {
  readonly stop: Stop;
  readonly complaint: string | undefined;
  readonly urgency: Urgency;
}

function remedyFor(stopped: Stopped, complaint: string | undefined, { ours }: Situation): string {
  const { machine, stop, step } = stopped;
  if (!machine.phase && step === 'no-instance' && !complaint && !ours)
    return `No controller has acted on it. Read: ${CONTROLLER_LOG}`;
  if (step === 'powered-off' && ours && (machine.providerID ?? 'local:').startsWith('local:'))
    return `Power it on: slipway fault power-on ${target({ name: machine.name })} --dir DIR`;
  const advice = step === 'deleting' ? undefined : recognise(complaint)?.signature.remedy;
  return [advice, stop.remedy(target(machine, MACHINE_NAMESPACE), stopped)].filter(Boolean).join(' ');
}

function findingFor(group: readonly [Stopped, ...Stopped[]], situation: Situation, census: Census): Finding {
  const [{ stop, step, urgency }] = group;
  const machines = group.map(({ machine }) => machine);
  const nodes = group.flatMap(({ node }) => node ?? []);
  const complaint = group.find((one) => one.complaint)?.complaint;
  const requests = step === 'csr-pending' ? group.flatMap(({ csrs }) => csrs) : [];
  const pending = requests.filter(({ state }) => state === 'pending');
  // A Node without a link works, so it is evidence here and not a loss.
  const [working, lost] = step === 'no-link' ? [nodes, []] : [[], nodes];
  const impacts: Impact[] = step === 'no-link' ? ['machines', 'links'] : census.lossOf(machines);
  return {
    code: stop.code,
    urgency,
    message: explained(
      subject('Machine', machines, stop.verb),
      complaint ?? stepDetail(step, situation),
      ...group.map((one) => one.complaint),
    ),
    remedy: remedyFor(group[0], complaint, situation),
    objects: [...refs('Machine', machines), ...refs('CertificateSigningRequest', pending)],
    symptoms: refs('Node', lost),
    evidence: [
      ...citeAll(machines, (machine) => describe(machine, situation)),
      ...citeAll(pending, ({ name, refused }) => explained(`${name} is Pending`, refused)),
      ...citeAll(working, ({ name }) => `Node ${name} exists`),
    ],
    final: stop.final,
    breaks: [...impacts, ...when(lost.length > 0, 'node')],
    needs: complaint ? [] : stop.needs,
  };
}

export function machineFindings(situation: Situation, census: Census): Finding[] {
  const stopped = census.placements.flatMap((placement): Stopped[] => {
    const stop = stopOf(placement);
    if (!stop) return [];
    const complaint = complaintOf(placement);
    return [{ ...placement, stop, complaint, urgency: urgencyOf(placement, complaint, situation) }];
  });
  const groups = groupBy(stopped, ({ stop, urgency }) => `${stop.code} ${urgency}`);
  return [...groups.values()].map((group) => findingFor(group, situation, census));
}
