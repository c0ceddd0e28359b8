import pMap from 'p-map';
import type { Node } from '../../api/core.ts';
import type { MachineConfig, MachineConfigPool } from '../../api/machine-config.ts';
import { Label } from '../../api/names.ts';
import { annotationOf, Config } from '../../api/node-updates.ts';
import { MachineConfigPools, MachineConfigs, Nodes } from '../../api/resources.ts';
import { type AnnotationChanges, annotate } from '../../kube/annotate.ts';
import { unlessStatus } from '../../kube/api-error.ts';
import type { Controller } from '../../kube/controller.ts';
import { sameJson, writeStatus } from '../../kube/write-status.ts';
import { filesOf, readIgnition } from '../../node/update/ignition.ts';
import type { ReleaseSupply } from '../../providers/release-supply.ts';
import type { Release } from '../../release/releases.ts';
import { messageOf } from '../../system/errors.ts';
import { pause } from '../../system/waiting.ts';
import { settlingTime } from '../runtime/new-node.ts';
import { watchRelease } from '../runtime/operator-release.ts';
import { hasStopped, type Limits, limitsOf, nextNodes, poolStatus, poolsOf } from './pool-rules.ts';
import { type Rendering, ROLE_LABEL, render } from './render.ts';

export const MACHINE_CONFIG = 'machine-config';
export const BUILT_IN_POOLS = ['master', 'worker'] as const;

/** A built-in pool is made if it is missing, and gets the selectors that a manifest has left out. */
function withDefaults(name: string, existing: MachineConfigPool | undefined): MachineConfigPool | undefined {
  const role = BUILT_IN_POOLS.find((pool) => pool === name);
  if (!role) return existing;
  const selectors = {
    machineConfigSelector: { matchLabels: { [ROLE_LABEL]: role } },
    nodeSelector: { matchLabels: { [Label[role]]: '' } },
  };
  const labels = { [`pools.operator.machineconfiguration.openshift.io/${role}`]: '' };
  return { metadata: { name, labels }, ...existing, spec: { ...selectors, ...existing?.spec } };
}

function aimAt(config: string): AnnotationChanges {
  return { [Config.desired]: config, [Config.state]: 'Working', [Config.reason]: null };
}

/** A new node mostly has all that its pool asks for, and then one write settles it. */
function firstConfig(node: Node, config: MachineConfig): AnnotationChanges {
  const { name } = config.metadata;
  const ignition = readIgnition(config);
  const hasIt =
    node.status?.nodeInfo?.kubeletVersion === `v${annotationOf(config, Config.version)}` &&
    filesOf(ignition).length + ignition.units.length === 0;
  return hasIt ? { [Config.desired]: name, [Config.current]: name, [Config.state]: 'Done' } : aimAt(name);
}

function attempt<T>(work: () => T): { value?: T; error?: string } {
  try {
    return { value: work() };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

/** Renders each pool's configuration, and aims its nodes at it as fast as the pool allows. */
export function poolController(installed: Release, supply: ReleaseSupply | undefined): Controller {
  return {
    name: 'Pools',
    concurrency: BUILT_IN_POOLS.length,
    setup: (context) => {
      const { client, cache, watch, enqueue, signal } = context;
      const pools = cache.informer(MachineConfigPools);
      const everyPool = (): string[] => [...BUILT_IN_POOLS, ...pools.list().map(({ metadata }) => metadata.name)];
      watch(pools, everyPool);
      const configs = watch(cache.informer(MachineConfigs), everyPool);
      const nodes = watch(cache.informer(Nodes), everyPool);
      const wanted = watchRelease(context, MACHINE_CONFIG, installed, everyPool);
      let booting = installed.image;
      BUILT_IN_POOLS.forEach(enqueue);

      async function publish(pool: MachineConfigPool, rendering: Rendering | undefined): Promise<MachineConfigPool> {
        const { name } = rendering?.config.metadata ?? {};
        if (rendering && !configs.get(name ?? '')) configs.assume(await client.apply(MachineConfigs, rendering.config));
        const source = rendering?.sources.map((one) => ({ kind: MachineConfigs.kind, name: one }));
        const spec = rendering ? { ...pool.spec, configuration: { name, source } } : pool.spec;
        const existing = pools.get(pool.metadata.name);
        if (existing && sameJson(existing.spec, spec)) return existing;
        const written = pool.metadata.uid
          ? client.update(MachineConfigPools, { ...pool, spec })
          : client.createAtOnce(MachineConfigPools, { ...pool, spec });
        return pools.assume(await written);
      }

      async function aim(
        { metadata, spec, status }: MachineConfigPool,
        members: readonly Node[],
        limits: Limits,
      ): Promise<void> {
        const target = spec?.configuration?.name ?? '';
        const holds = spec?.paused === true || hasStopped(members, target, limits);
        const proven = holds ? configs.get(status?.configuration?.name ?? '') : undefined;
        const first = proven ?? configs.get(target);
        if (!first) return;
        const newcomers = members.filter((node) => !annotationOf(node, Config.desired));
        // Others write to a new Node too. One that has changed is left to the next pass.
        const welcome = async (node: Node): Promise<void> => {
          if (nodes.get(node.metadata.name) !== node || settlingTime(node, Date.now()) > 0) enqueue(metadata.name);
          else await unlessStatus(409, annotate(client, nodes, node, firstConfig(node, first)));
        };
        await pMap(newcomers, welcome, { concurrency: 8 });
        const next = spec?.paused ? [] : nextNodes(members, target, limits);
        await pMap(next, (node) => annotate(client, nodes, node, aimAt(target)), { concurrency: 8 });
      }

      function membership(name: string): { members: Node[]; disputes: string[] } {
        const all = pools.list();
        const claimed = nodes.list().map((node) => ({ node, names: poolsOf(node, all) }));
        const ours = claimed.filter(({ names }) => names.includes(name));
        return {
          members: ours.filter(({ names }) => names.length === 1).map(({ node }) => node),
          disputes: ours
            .filter(({ names }) => names.length > 1)
            .map(({ node, names }) => `Node ${node.metadata.name} is selected by the pools ${names.join(' and ')}`),
        };
      }

      return async (name) => {
        // Gathers a burst of changes, for longer in a large cluster, into one pass and one write.
        await pause(50 + nodes.list().length / 2, signal);
        const release = wanted();
        if (booting !== release.image) await supply?.bootWith(release);
        booting = release.image;
        const asked = withDefaults(name, pools.get(name));
        if (!asked) return undefined;
        const rendering = attempt(() => render(asked, configs.list(), release));
        const pool = await publish(asked, rendering.value);
        const { members, disputes } = membership(name);
        const limits = attempt(() => limitsOf(pool, members.length));
        if (limits.value) await aim(pool, members, limits.value);
        const findings = { renderError: rendering.error ?? limits.error, disputes };
        await writeStatus(client, pools, pool, poolStatus(pool, membership(name).members, findings, Date.now()));
        return undefined;
      };
    },
  };
}
