import { MINUTE } from '../system/duration.ts';
import type { Message, PodFact, Snapshot } from './snapshot.ts';

const RECENT = 15 * MINUTE;

export function isWell({ status = 'Running', ready }: PodFact): boolean {
  return /^(Completed|Succeeded)$/.test(status) || (status === 'Running' && ready !== false);
}

/** Events outlive what they were about. One counts while its pod is still unwell, or while it is recent. */
export function currentMessages(snapshot: Snapshot, now: number): Message[] {
  const pods = new Map(snapshot.pods.map((pod) => [pod.name, pod]));
  const wholeCluster = snapshot.operators.some(({ whole }) => whole);
  return snapshot.messages.filter(({ about, when, level }) => {
    const pod = about?.kind === 'Pod' && level === 'warning' ? pods.get(about.name) : undefined;
    if (pod) return !isWell(pod);
    return when === undefined || (now - when <= RECENT && !(wholeCluster && about?.kind === 'Pod'));
  });
}
