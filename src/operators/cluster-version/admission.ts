// Whether to accept the release that spec.desiredUpdate asks for. Until it is accepted, nothing that runs changes.
import pMap from 'p-map';
import type { Condition } from '../../api/conditions.ts';
import type { ClusterVersion } from '../../api/config.ts';
import type { Node } from '../../api/core.ts';
import { annotationOf, Handover } from '../../api/node-updates.ts';
import { Nodes } from '../../api/resources.ts';
import { readWholeClusterState } from '../../evidence/preflight/read-state.ts';
import { preflightUpdate } from '../../health/preflight/update.ts';
import type { Client } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import type { ReleaseSupply } from '../../providers/release-supply.ts';
import type { Updates } from '../../release/graph.ts';
import { nameOf, parseRelease, REVISION, type Release, releaseOf } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { hostsRunning, isMaster, isReady } from './host-parts.ts';
import { describeObjections, type Objection, objection, preconditions } from './preconditions.ts';

const RETRY = 10 * SECOND;
const DELIVERY_POLL = SECOND / 5;

export interface Admission {
  /** ReleaseAccepted. */
  readonly condition: Condition;
  readonly accepted?: { readonly release: Release; readonly risks?: string };
  /** Ask again after this long. */
  readonly after?: number;
}

export interface Request {
  readonly version: ClusterVersion;
  /** The release that is being applied now. */
  readonly release: Release;
  readonly upgradeable: Condition | undefined;
  readonly updates: Updates | undefined;
}

function loaded({ version, image }: Release): Condition {
  const message = `Payload loaded version="${version}" image="${image}"`;
  return { type: 'ReleaseAccepted', status: 'True', reason: 'PayloadLoaded', message };
}

function refused(reason: string, message: string): Admission {
  return { condition: { type: 'ReleaseAccepted', status: 'False', reason, message }, after: RETRY };
}

function pending(message: string): Admission {
  const condition = { type: 'ReleaseAccepted', status: 'Unknown', reason: 'RetrievePayload', message };
  return { condition, after: DELIVERY_POLL };
}

function offerOf(target: Release, attempt: string): string {
  return `${nameOf(target)}@${attempt}`;
}

/** The release that the spec names, or why it names none. A version alone never means a new revision. */
function requested({ version: { spec }, release, updates }: Request): Release | Admission {
  const { version, image, architecture } = spec.desiredUpdate ?? {};
  if (architecture) return refused('RetrievePayload', 'spec.desiredUpdate.architecture is not supported');
  if (!image && (!version || version === release.version)) return release;
  const known = [...(updates?.available ?? []), ...(updates?.conditional.map((update) => update.release) ?? [])];
  const payload =
    image ||
    (known.find((update) => update.version === version)?.image ??
      releaseOf(version ?? '', Math.max(REVISION, release.revision)).image);
  const target = parseRelease(payload);
  if (!target) return refused('RetrievePayload', `${payload} is no release of Slipway's, such as ${release.image}`);
  if (version && version !== target.version)
    return refused('VerifyPayloadVersion', `${payload} is version ${target.version}, not ${version}`);
  return target;
}

export class Gatekeeper {
  readonly #client: Client;
  readonly #nodes: Informer<Node>;
  readonly #supply: ReleaseSupply | undefined;
  #checked: { attempt: string; at: number; objections: Objection[] } | undefined;

  constructor(client: Client, nodes: Informer<Node>, supply: ReleaseSupply | undefined) {
    this.#client = client;
    this.#nodes = nodes;
    this.#supply = supply;
  }

  async consider(request: Request): Promise<Admission> {
    const { version, release, upgradeable, updates } = request;
    const target = requested(request);
    if ('condition' in target) return target;
    if (target.image === release.image) return { condition: loaded(release) };
    if (hostsRunning(this.#nodes, 'kube-apiserver').length === 0)
      return refused('PreconditionChecks', "no Slipway agent runs this cluster's control plane, so none can update it");

    const attempt = String(version.metadata.generation);
    const { force } = version.spec.desiredUpdate ?? {};
    const stops = ({ weight }: Objection): boolean => weight === 'impossible' || (weight === 'blocks' && !force);
    const objections = preconditions(release, target, upgradeable, updates);
    // An earlier leader has passed it, and may have been lost with a host, which is no reason to take that back.
    const hasPassed = !force && this.#isOffered(target, attempt);
    // A revision alone drains and restarts nothing that preflight looks at, and may be the very fix that is needed.
    if (!objections.some(stops) && target.version !== release.version && !hasPassed)
      objections.push(...(await this.#preflight(target, attempt)));
    if (objections.some(stops)) return refused('PreconditionChecks', describeObjections(objections.filter(stops)));

    const held = (await this.#deliver(target, attempt)) ?? (await this.#offer(target, attempt));
    if (held) return held;
    const forced = objections.some(({ weight }) => weight === 'blocks') ? 'Forced through blocking failures: ' : '';
    const risks = forced + describeObjections(objections) || undefined;
    return { condition: loaded(target), accepted: { release: target, risks } };
  }

  #isOffered(target: Release, attempt: string): boolean {
    return this.#nodes.list().some((node) => annotationOf(node, Handover.offer) === offerOf(target, attempt));
  }

  /** It reads the whole cluster, so it runs once for a request that passes, and every so often for one that does not. */
  async #preflight({ version }: Release, attempt: string): Promise<Objection[]> {
    const last = this.#checked;
    if (last?.attempt === attempt && (last.objections.length === 0 || Date.now() - last.at < RETRY / 2))
      return last.objections;
    const { verdict, causes } = preflightUpdate(await readWholeClusterState(this.#client), version);
    const objections = (verdict === 'needs-action' ? causes : []).map(({ code, message, remedy }) =>
      objection('blocks', 'Preflight', code, `${message}. ${remedy}`),
    );
    this.#checked = { attempt, at: Date.now(), objections };
    return objections;
  }

  async #deliver(target: Release, attempt: string): Promise<Admission | undefined> {
    try {
      const delivered = (await this.#supply?.deliver(target, attempt)) ?? true;
      return delivered ? undefined : pending(`Retrieving ${target.image}`);
    } catch (error) {
      return refused('RetrievePayload', `Retrieving ${target.image} failed: ${messageOf(error)}`);
    }
  }

  /** Every host checks its copy. One that is down now does so before it takes anything from it. */
  async #offer(target: Release, attempt: string): Promise<Admission | undefined> {
    const offer = offerOf(target, attempt);
    const hosts = hostsRunning(this.#nodes, 'slipway').filter(isReady);
    const ask = async ({ metadata: { name } }: Node): Promise<Node> =>
      this.#nodes.assume(
        await this.#client.patch(Nodes, { name }, { metadata: { annotations: { [Handover.offer]: offer } } }),
      );
    const hasAnswered = (node: Node): boolean => annotationOf(node, Handover.answered) === offer;
    // Reading a release keeps a disk busy, which etcd minds, so masters take turns.
    const master = hosts.find((node) => isMaster(node) && !hasAnswered(node));
    const unasked = hosts.filter(
      (node) => annotationOf(node, Handover.offer) !== offer && (node === master || !isMaster(node)),
    );
    await pMap(unasked, ask, { concurrency: 8 });

    const refuser = hosts.find((node) => hasAnswered(node) && annotationOf(node, Handover.refusal));
    if (refuser) {
      const why = annotationOf(refuser, Handover.refusal);
      return refused('LoadPayload', `Node ${refuser.metadata.name} refuses ${target.image}: ${why}`);
    }
    const silent = hosts.find((node) => !hasAnswered(node));
    return silent && pending(`Waiting for ${silent.metadata.name} to verify ${target.image}`);
  }
}
