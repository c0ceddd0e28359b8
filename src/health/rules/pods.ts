import { HOUR, MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import { isWell } from '../current-messages.ts';
import { cite, citeAll, type Finding, type Impact, refs, target, type Urgency, when } from '../finding.ts';
import { needsOf, operatorOfPod } from '../operator-graph.ts';
import { recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { Fact, PodFact } from '../snapshot.ts';
import { explained, list, subject } from '../wording.ts';
import { stateOf } from './operators.ts';
import { installIsYoung, updateIsYoung } from './version.ts';

const STARTING = 5 * MINUTE;
const MANY_RESTARTS = 20;

/** Pods that run once and are tried again under a new name. A failed one stays behind when a later one has succeeded. */
const ONE_SHOT = /^(installer|revision-pruner|collect-profiles|image-pruner)-|-debug(-\w+)?$/;

const AILMENTS = {
  pull: { code: 'ImagePullFailed', verb: 'cannot pull an image', command: 'describe pod' },
  crash: { code: 'PodCrashing', verb: 'keeps failing|keep failing', command: 'logs --previous --all-containers' },
  stuck: { code: 'PodNotReady', verb: 'is not ready|are not ready', command: 'describe pod' },
} as const;
type Ailment = keyof typeof AILMENTS;

/** A pod that crashes again and again is Running between two crashes. */
function flaps({ restarts = 0, restarted, created, whole }: PodFact, { clock }: Situation): boolean {
  if (whole || restarts < MANY_RESTARTS) return false;
  return restarted ? clock.within(restarted, HOUR) : clock.within(created, restarts * HOUR);
}

function ailmentOf(pod: PodFact, situation: Situation): Ailment | undefined {
  const { status = '', name } = pod;
  if (flaps(pod, situation) && status === 'Running') return 'crash';
  if (isWell(pod) || (ONE_SHOT.test(name) && /Error|Failed|OOM/.test(status))) return undefined;
  // A whole object stays after its pod has been replaced, or is on its way out.
  if (pod.whole && /^(Failed|Terminating|Running)$/.test(status)) return undefined;
  if (/Image/.test(status)) return 'pull';
  return /Crash|Error|OOM|Failed|CannotRun/.test(status) ? 'crash' : 'stuck';
}

/** An operator is the judge of its own pods: where it is shown and content, a sick pod is only worth a note. */
export function podUrgency(
  pod: Partial<Fact> & { operator?: string },
  ailment: Ailment,
  situation: Situation,
): Urgency {
  const { snapshot, phase, clock } = situation;
  const owner = snapshot.operators.find(({ name }) => name === pod.operator);
  if (situation.operatorsContent && !(owner && stateOf(owner))) return pod.whole || owner ? 'note' : 'act';
  if (pod.whole && snapshot.operators.length > 0 && !(owner && stateOf(owner))) return 'note';
  if (ailment === 'pull') return 'act';
  if (
    phase === 'installing' ? installIsYoung(situation) : pod.whole && updateIsYoung(situation) && phase === 'updating'
  )
    return 'wait';
  return ailment === 'stuck' && clock.within(pod.created, STARTING) ? 'wait' : 'act';
}

function impactsOf(
  operators: readonly string[],
  ailment: Ailment,
  urgency: Urgency,
): Pick<Finding, 'breaks' | 'needs'> {
  const own = operators.map((operator): Impact => `pods:${operator}`);
  if (ailment === 'pull') return { breaks: [...own, 'images'] };
  const [only] = operators;
  const single = only !== undefined && operators.length === 1;
  const others: Impact[] = single ? needsOf(only) : ['placement', 'network', 'bootstrap', 'joining', 'workers', 'node'];
  return {
    breaks: [...own, ...when(single && only === 'network', 'network')],
    needs: [...own, ...others, ...when(urgency === 'wait', 'update')],
  };
}

function workloadFindings(situation: Situation): Finding[] {
  const short = situation.snapshot.workloads.filter(({ available, desired }) => available < desired);
  return short.map((workload) => {
    const { kind, name, available, desired } = workload;
    const operator = operatorOfPod({ ...workload, name: `${name}-` });
    return {
      code: 'WorkloadShort',
      urgency: podUrgency({ ...workload, operator }, 'stuck', situation),
      message: `${kind} ${name} has ${available} of ${desired} replicas available`,
      remedy: `See its events and its pods: oc describe ${kind.toLowerCase()} ${target(workload)}`,
      objects: refs(kind, [workload]),
      evidence: [cite(workload, name)],
      general: true,
    };
  });
}

export function podFindings(situation: Situation): Finding[] {
  const said = groupBy(
    situation.messages.filter(({ about, level }) => about?.kind === 'Pod' && level !== 'info'),
    ({ about }) => about?.name,
  );
  const unwell = situation.snapshot.pods.flatMap((pod) => {
    const ailment = ailmentOf(pod, situation);
    const operator = operatorOfPod(pod);
    return ailment ? [{ pod, ailment, operator, urgency: podUrgency({ ...pod, operator }, ailment, situation) }] : [];
  });
  // Pods of many operators that all wait have one reason between them.
  const widespread =
    new Set(unwell.filter(({ ailment }) => ailment === 'stuck').map(({ operator }) => operator)).size > 2;
  const groups = groupBy(
    unwell,
    ({ ailment, operator, urgency }) => `${ailment} ${urgency} ${widespread && ailment === 'stuck' ? '' : operator}`,
  );
  const findings = [...groups.values()].map((group): Finding => {
    const [{ pod, ailment, urgency }] = group;
    const operators = [...new Set(group.flatMap(({ operator }) => operator ?? []))];
    const nodes = [...new Set(group.flatMap((one) => one.pod.node ?? []))];
    const whose =
      (operators.length > 0 ? ` of ${list(operators)}` : '') +
      (nodes.length > 0 && !situation.ours ? ` on ${list(nodes)}` : '');
    const { code, verb, command } = AILMENTS[ailment];
    const pods = group.map((one) => one.pod);
    const words = pod.message ?? said.get(pod.name)?.at(-1)?.text;
    const known = recognise(words);
    return {
      code,
      urgency,
      message: explained(
        `${subject('Pod', pods, verb, whose)} (${pod.status ?? 'Running'})`,
        known?.passage,
        words,
        ...pods.map(({ message }) => message),
      ),
      remedy: `${known ? `${known.signature.remedy} ` : ''}See why: oc ${command} ${target(pod)}`,
      objects: refs('Pod', pods),
      evidence: citeAll(
        pods,
        ({ name, status = 'no status', restarts }) => `${name}: ${status}${restarts ? `, ${restarts} restarts` : ''}`,
      ),
      ...impactsOf(operators, ailment, urgency),
    };
  });
  // Those that fail outright come first, so that they are the cause of those that only wait.
  return [
    ...findings.toSorted((a, b) => Number(a.code === 'PodNotReady') - Number(b.code === 'PodNotReady')),
    ...workloadFindings(situation),
  ];
}
