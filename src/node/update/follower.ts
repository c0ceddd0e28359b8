// The host's side of an update. It does what its Node's annotations ask, and says there how that went.
import pRetry from 'p-retry';
import type { Node } from '../../api/core.ts';
import { annotationOf, Config, Handover, hasFailedConfig, isConfigured } from '../../api/node-updates.ts';
import { MachineConfigs, Nodes } from '../../api/resources.ts';
import { type AnnotationChanges, annotate } from '../../kube/annotate.ts';
import type { Context, Controller, Outcome } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import { compareVersions } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { HostConfig, UpdatableHost } from './host.ts';
import { readIgnition } from './ignition.ts';

/** How soon a release that was refused is looked at again, in case it has been repaired. */
const RECHECK = 30 * SECOND;

export function partAnnotations(host: UpdatableHost): Record<string, string> {
  return Object.fromEntries([...host.parts()].map(([part, version]) => [Handover.current(part), version]));
}

class Follower {
  readonly #name: string;
  readonly #host: UpdatableHost;
  readonly #context: Context;
  readonly #nodes: Informer<Node>;
  #recheckAt = 0;

  constructor(name: string, host: UpdatableHost, context: Context) {
    this.#name = name;
    this.#host = host;
    this.#context = context;
    this.#nodes = context.watch(context.cache.one(Nodes, { name }));
  }

  /** Takes one step. Each step writes to the Node, which brings about the next. */
  readonly reconcile = async (): Promise<Outcome> => {
    const node = this.#nodes.get(this.#name);
    if (!node) return undefined;
    const changes = (await this.#answerOffer(node)) ?? (await this.#takePart(node)) ?? (await this.#configure(node));
    if (changes) await this.#report(changes);
    return annotationOf(node, Handover.refusal) ? { after: RECHECK } : undefined;
  };

  /** What has happened is told whatever else has changed, and even if the API server is what was restarted. */
  async #report(annotations: AnnotationChanges): Promise<void> {
    const { client, signal } = this.#context;
    const write = (): Promise<Node> => client.patch(Nodes, { name: this.#name }, { metadata: { annotations } });
    this.#nodes.assume(await pRetry(write, { retries: Infinity, minTimeout: 50, maxTimeout: 2 * SECOND, signal }));
  }

  /** Gives the reason if the change fails. A host that is shutting down has not failed. */
  async #attempt(change: Promise<void>): Promise<string | undefined> {
    const failure = await change.then(() => undefined, messageOf);
    this.#context.signal.throwIfAborted();
    if (failure) this.#context.log.error(`${this.#name}: ${failure}`);
    return failure;
  }

  async #answerOffer(node: Node): Promise<AnnotationChanges | undefined> {
    const offer = annotationOf(node, Handover.offer);
    const due = annotationOf(node, Handover.refusal) !== undefined && Date.now() >= this.#recheckAt;
    if (offer === undefined || (offer === annotationOf(node, Handover.answered) && !due)) return undefined;
    const refusal = await this.#attempt(this.#host.verify(offer));
    this.#recheckAt = Date.now() + RECHECK - SECOND;
    return { [Handover.answered]: offer, [Handover.refusal]: refusal ?? null };
  }

  async #takePart(node: Node): Promise<AnnotationChanges | undefined> {
    const running = partAnnotations(this.#host);
    if (Object.entries(running).some(([key, version]) => annotationOf(node, key) !== version)) return running;
    if (annotationOf(node, Handover.failure)) return undefined;
    for (const [part, version] of this.#host.parts()) {
      const desired = annotationOf(node, Handover.desired(part));
      if (desired === undefined || compareVersions(version, desired) >= 0) continue;
      const failure = await this.#attempt(this.#host.take(part, desired));
      return failure ? { [Handover.failure]: failure } : partAnnotations(this.#host);
    }
    return undefined;
  }

  async #configure(node: Node): Promise<AnnotationChanges | undefined> {
    const desired = annotationOf(node, Config.desired);
    if (desired === undefined || isConfigured(node) || hasFailedConfig(node)) return undefined;
    const [asked, served] = [annotationOf(node, Config.desiredDrain), annotationOf(node, Config.appliedDrain)];
    const release: AnnotationChanges = asked?.startsWith('drain-')
      ? { [Config.desiredDrain]: `uncordon-${desired}` }
      : {};
    const config = await this.#read(desired);

    if (await this.#host.has(config)) {
      if (asked?.startsWith('drain-')) return release;
      if (asked !== served) return undefined;
      return this.#advance(node, { [Config.current]: desired, [Config.state]: 'Done', [Config.reason]: null });
    }
    const refusal = this.#host.refusal(config);
    if (refusal) return this.#advance(node, { ...release, [Config.state]: 'Unreconcilable', [Config.reason]: refusal });

    const drain = `drain-${desired}`;
    // A node that has only just joined has nothing to be drained of.
    if (annotationOf(node, Config.current) !== undefined) {
      if (asked !== drain) return this.#advance(node, { [Config.state]: 'Working', [Config.desiredDrain]: drain });
      if (served !== drain) return undefined;
    }
    await this.#advance(node, { [Config.state]: 'Rebooting' });
    const failure = await this.#attempt(this.#host.apply(config));
    return failure ? { ...release, [Config.state]: 'Degraded', [Config.reason]: failure } : release;
  }

  /** A step that holds only if the operator has not changed its mind since the Node was read. */
  async #advance(node: Node, changes: AnnotationChanges): Promise<undefined> {
    await annotate(this.#context.client, this.#nodes, node, changes);
    return undefined;
  }

  async #read(name: string): Promise<HostConfig> {
    const rendered = await this.#context.client.get(MachineConfigs, { name });
    const version = rendered && annotationOf(rendered, Config.version);
    if (!rendered || !version) throw new Error(`there is no rendered MachineConfig ${name}`);
    return { ...readIgnition(rendered), version };
  }
}

export function updateFollower(nodeName: string, host: UpdatableHost): Controller {
  return { name: `Updates of ${nodeName}`, setup: (context) => new Follower(nodeName, host, context).reconcile };
}
