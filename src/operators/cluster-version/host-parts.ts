// Moves the processes that hosts run outside any pod, by asking their agents.
import pMap from 'p-map';
import { isTrue } from '../../api/conditions.ts';
import type { Node } from '../../api/core.ts';
import { annotationOf, CONTROL_PLANE_PARTS, Handover, type Part } from '../../api/node-updates.ts';
import { ClusterVersions, Nodes } from '../../api/resources.ts';
import { annotate } from '../../kube/annotate.ts';
import type { Client } from '../../kube/client.ts';
import type { Controller } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import type { Index } from '../../kube/store.ts';
import { compareVersions, parseRelease, type Release } from '../../release/releases.ts';
import { type Check, type Operator, working } from '../runtime/operator.ts';
import { CLUSTER_VERSION, watchRelease } from '../runtime/operator-release.ts';

const byPart: Index<Node> = (node) =>
  (['slipway', ...CONTROL_PLANE_PARTS] as const).filter((part) => annotationOf(node, Handover.current(part)));

export function hostsRunning(nodes: Informer<Node>, part: Part): Node[] {
  return nodes.find(byPart, part).sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
}

export function isReady(node: Node): boolean {
  return isTrue(node.status?.conditions, 'Ready');
}

export function isMaster(node: Node): boolean {
  return annotationOf(node, Handover.current('etcd')) !== undefined;
}

function versionOf(part: Part, { version, revision }: Release): string {
  return part === 'slipway' ? String(revision) : version;
}

function isBehind(node: Node, part: Part, release: Release): boolean {
  const current = annotationOf(node, Handover.current(part));
  return current !== undefined && compareVersions(current, versionOf(part, release)) < 0;
}

export function hostsBehind(nodes: Informer<Node>, part: Part, release: Release): Node[] {
  return hostsRunning(nodes, part).filter((node) => isBehind(node, part, release));
}

/**
 * Asks the next hosts to take the part, and says what is being waited for, if anything.
 * Masters go one at a time, and only while all of them are up; the other hosts follow together.
 */
async function rollOut(
  client: Client,
  nodes: Informer<Node>,
  part: Part,
  release: Release,
): Promise<string | undefined> {
  const wanted = versionOf(part, release);
  const behind = hostsBehind(nodes, part, release);
  const [first] = behind;
  if (!first) return undefined;
  const isAsked = (node: Node): boolean => annotationOf(node, Handover.desired(part)) === wanted;
  const masters = behind.filter(isMaster);
  const master = masters.find(isAsked) ?? masters[0];
  const down = hostsRunning(nodes, 'etcd').find((node) => !isReady(node));
  if (master && down) return `waiting for ${down.metadata.name} to be Ready`;

  const next = (master ? [master] : behind).filter((node) => !isAsked(node));
  const order = { [Handover.desired(part)]: wanted, [Handover.failure]: null };
  await pMap(next, (node) => annotate(client, nodes, node, order), { concurrency: 8 });
  return `${(master ?? first).metadata.name} is taking ${part} ${wanted}`;
}

/** One line for each host that has gone back from a part of the release. */
export function hostFailures(nodes: Informer<Node>): string[] {
  return hostsRunning(nodes, 'slipway').flatMap((node) => {
    const failure = annotationOf(node, Handover.failure);
    return failure ? [`Node ${node.metadata.name}: ${failure}`] : [];
  });
}

/** The first step of an update, and one that goes on for hosts made later: Slipway's own code on every host. */
export const agentsController: Controller = {
  name: 'Agents',
  setup: ({ client, cache, watch }) => {
    const versions = watch(cache.one(ClusterVersions, CLUSTER_VERSION));
    const desired = (): Release | undefined => parseRelease(versions.get(CLUSTER_VERSION.name)?.status?.desired.image);
    const nodes = watch(cache.informer(Nodes), (node) => {
      const release = desired();
      return release && (isMaster(node) || isBehind(node, 'slipway', release)) ? [CLUSTER_VERSION.name] : [];
    });
    return async () => {
      const release = desired();
      if (release) await rollOut(client, nodes, 'slipway', release);
      return undefined;
    };
  },
};

function rolloutCheck(operator: string, part: Part, installed: Release): Check {
  return {
    name: 'Rollout',
    setup: (context) => {
      const nodes = context.watch(context.cache.informer(Nodes));
      const wanted = watchRelease(context, operator, installed);
      return async () => {
        const release = wanted();
        const message = await rollOut(context.client, nodes, part, release);
        const fine = working('AsExpected');
        return message === undefined
          ? { ...fine, reached: release.image }
          : { ...fine, progressing: { status: true, reason: 'Updating', message }, reached: false };
      };
    },
  };
}

/** Makes the operator of a control-plane program answer for that program's version too. */
export function withRollout(operator: Operator, installed: Release): Operator {
  const part = CONTROL_PLANE_PARTS.find((name) => name === operator.name);
  return part ? { ...operator, checks: [...operator.checks, rolloutCheck(operator.name, part, installed)] } : operator;
}
