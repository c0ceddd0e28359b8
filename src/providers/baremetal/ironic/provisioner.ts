import { createHash } from 'node:crypto';
import type { BareMetalHost } from '../../../api/baremetal.ts';
import { keyOf } from '../../../api/meta.ts';
import { specOf } from '../host-settings.ts';
import {
  type ConfigDrive,
  type Credentials,
  DONE,
  failed,
  type Power,
  type Progress,
  type Provisioner,
  type Sighting,
} from '../provisioner.ts';
import type { IronicClient } from './client.ts';
import { configDrive, instanceInfo } from './deployment.ts';
import { hardwareOf } from './inventory.ts';
import {
  amend,
  attemptNote,
  type Changes,
  failureOf,
  hasRun,
  IN_BAND,
  isLeaving,
  OUT_OF_BAND,
  type IronicNode,
  offered,
  order,
  type Port,
  remove,
  unlessRefused,
  working,
} from './node.ts';
import { checkRegistration, fingerprintOf, isOwnedBy, register } from './registration.ts';

/** States that Ironic leaves by itself. */
const PASSING = ['verifying', 'inspecting', 'cleaning', 'clean wait', 'deploying', 'deleting'];
const DEPLOYED = ['active', 'deploy failed', 'error'];
const ERASED = ['deleting', 'cleaning', 'clean wait', 'clean failed', 'available'];
const SOFT_OFF_SECONDS = 180;
const POWER_ORDERS = {
  on: { target: 'power on' },
  'soft off': { target: 'soft power off', timeout: SOFT_OFF_SECONDS },
  'hard off': { target: 'power off' },
} as const;

function powerFaultOf({ maintenance, fault, maintenance_reason }: IronicNode): string | undefined {
  if (!maintenance || fault === 'clean failure') return undefined;
  return `Ironic has put it in maintenance: ${maintenance_reason ?? 'no reason is given'}`;
}

function outOfTurn({ provision_state }: IronicNode): Progress {
  return failed(
    `Ironic has it in state ${provision_state}, so it may be in use. Set spec.externallyProvisioned, or undeploy it in Ironic`,
  );
}

/** Drives the nodes of one owner in an Ironic that others may share. */
export class IronicProvisioner implements Provisioner {
  readonly capacity = 20;
  readonly #client: IronicClient;
  readonly #owner: string;
  /** By node, the last power order. Giving one twice does no harm, so this need not outlast a kill. */
  readonly #ordered = new Map<string, Power>();
  /** What `look` has just seen, which spares the step that follows it a request. */
  readonly #seen = new WeakMap<BareMetalHost, IronicNode>();

  constructor(client: IronicClient, owner: string) {
    this.#client = client;
    this.#owner = owner;
  }

  /** A node's UUID follows from its owner and its host's name, so none is made twice and none is another's. */
  #uuidOf({ metadata }: BareMetalHost): string {
    const digest = createHash('sha256')
      .update(`${this.#owner} ${keyOf(metadata)}`)
      .digest('hex');
    return digest.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-4$3-8$4-$5');
  }

  #nodeOf(host: BareMetalHost): Promise<IronicNode | undefined> {
    return this.#client.get(`/nodes/${this.#uuidOf(host)}`);
  }

  /** Takes a step on the host's node, once Ironic has let go of it. */
  #on(host: BareMetalHost, step: (node: IronicNode) => Promise<Progress>): Promise<Progress> {
    return unlessRefused(async () => {
      const node = this.#seen.get(host) ?? (await this.#nodeOf(host));
      this.#seen.delete(host);
      if (!node || node.reservation) return working(node);
      const fault = powerFaultOf(node);
      return fault ? failed(fault) : step(node);
    });
  }

  async #begin(node: IronicNode, attempt: string, verb: string, changes: Changes, extras?: object): Promise<Progress> {
    await amend(this.#client, node, { ...changes, ...attemptNote(node, attempt), 'extra/slipway_booted': true });
    return order(this.#client, node, verb, extras);
  }

  async look(host: BareMetalHost, credentials: Credentials | undefined): Promise<Sighting | undefined> {
    this.#seen.delete(host);
    const node = await this.#nodeOf(host);
    if (!node || isLeaving(node)) return undefined;
    this.#seen.set(host, node);
    const { uuid, power_state, target_power_state, extra } = node;
    if (!target_power_state && !node.last_error) this.#ordered.delete(uuid);
    return {
      id: uuid,
      registered: credentials !== undefined && extra.slipway_registration === fingerprintOf(host, credentials),
      poweredOn: power_state === null ? undefined : power_state === 'power on',
      erased: ERASED.includes(node.provision_state),
      powerFault: powerFaultOf(node),
    };
  }

  register(host: BareMetalHost, credentials: Credentials, attempt: string): Promise<Progress> {
    const registration = { host, credentials, uuid: this.#uuidOf(host), owner: this.#owner };
    return unlessRefused(() => register(this.#client, registration, attempt));
  }

  inspect(host: BareMetalHost, attempt: string): Promise<Progress> {
    const client = this.#client;
    return this.#on(host, async (node) => {
      const [state, isOurs] = [node.provision_state, hasRun(node, attempt)];
      if (PASSING.includes(state)) return working(node);
      if (state === 'inspect wait') return isOurs ? working(node) : order(client, node, 'abort');
      if (state === 'inspect failed') return isOurs ? failureOf(node) : order(client, node, 'manage');
      if (!['manageable', 'available', 'clean failed'].includes(state)) return outOfTurn(node);
      if (isOurs) return this.#inspected(node);
      // Ironic 21 cannot give a node's inventory once it has two, so an inspected node is registered afresh.
      if (state !== 'manageable' || node.inspection_finished_at) return remove(client, node).then(() => working());
      const { inspectionMode } = specOf(host);
      const wanted = { agent: IN_BAND, fast: OUT_OF_BAND, any: [...IN_BAND, ...OUT_OF_BAND] };
      const mode = inspectionMode === 'agent' || inspectionMode === 'fast' ? inspectionMode : 'any';
      const inspect_interface = await offered(client, node.driver, 'inspect', wanted[mode]);
      return this.#begin(node, attempt, 'inspect', { inspect_interface });
    });
  }

  async #inspected(node: IronicNode): Promise<Progress> {
    const [found, { ports }] = await Promise.all([
      this.#client.get<{ inventory?: object }>(`/nodes/${node.uuid}/inventory`),
      this.#client.request<{ ports: Port[] }>('GET', `/ports/detail?node=${node.uuid}`),
    ]);
    return { state: 'done', hardware: hardwareOf(found?.inventory, node, ports) };
  }

  /** Leads a node that holds no image to `available`, which cleans it if `changes` or its own settings say so. */
  async #provide(node: IronicNode, attempt: string, changes: Changes): Promise<Progress> {
    const client = this.#client;
    switch (node.provision_state) {
      case 'available':
        return DONE;
      case 'manageable':
        return this.#begin(node, attempt, 'provide', changes);
      case 'inspect wait':
        return order(client, node, 'abort');
      case 'inspect failed':
        return order(client, node, 'manage');
      case 'clean failed':
        if (hasRun(node, attempt)) return failureOf(node);
        if (node.maintenance) await amend(client, node, { maintenance: false });
        return order(client, node, 'manage');
      default:
        return PASSING.includes(node.provision_state) ? working(node) : outOfTurn(node);
    }
  }

  async #undeploy(node: IronicNode, attempt: string, changes: Changes): Promise<Progress> {
    if (node.provision_state === 'wait call-back') return order(this.#client, node, 'deleted');
    if (!DEPLOYED.includes(node.provision_state)) return this.#provide(node, attempt, changes);
    return hasRun(node, attempt) ? failureOf(node) : this.#begin(node, attempt, 'deleted', changes);
  }

  prepare(host: BareMetalHost, attempt: string): Promise<Progress> {
    return this.#on(host, (node) => this.#provide(node, attempt, cleaningOf(host)));
  }

  deprovision(host: BareMetalHost, attempt: string): Promise<Progress> {
    return this.#on(host, (node) => this.#undeploy(node, attempt, cleaningOf(host)));
  }

  provision(host: BareMetalHost, drive: ConfigDrive, attempt: string): Promise<Progress> {
    const spec = specOf(host);
    return this.#on(host, async (node) => {
      if (node.provision_state === 'active') return DONE;
      if (node.provision_state === 'wait call-back') return working(node);
      if (node.provision_state === 'deploy failed') return failureOf(node);
      if (node.provision_state !== 'available') return this.#provide(node, attempt, cleaningOf(host));
      const { image = { url: '' } } = spec;
      const isLive = image.format === 'live-iso';
      const changes = {
        ...cleaningOf(host),
        deploy_interface: await offered(this.#client, node.driver, 'deploy', [isLive ? 'ramdisk' : 'direct']),
        instance_info: instanceInfo(spec, image),
      };
      const isBare = isLive && Object.keys(drive).length === 0;
      return this.#begin(node, attempt, 'active', changes, isBare ? {} : { configdrive: configDrive(host, drive) });
    });
  }

  power(host: BareMetalHost, wanted: Power): Promise<Progress> {
    return this.#on(host, (node) => this.#power(node, wanted));
  }

  async #power(node: IronicNode, wanted: Power): Promise<Progress> {
    const { uuid, provision_state, power_state, target_power_state, last_error } = node;
    // Ironic takes no power order while it cleans.
    if (provision_state === 'clean wait') return order(this.#client, node, 'abort');
    if (target_power_state || PASSING.includes(provision_state)) return working();
    const wasOrdered = this.#ordered.get(uuid) === wanted;
    this.#ordered.delete(uuid);
    if (power_state === (wanted === 'on' ? 'power on' : 'power off')) return DONE;
    // Ironic clears the last error as it takes the order, so this one is new.
    if (wasOrdered && last_error) return failureOf(node);
    await this.#client.request('PUT', `/nodes/${uuid}/states/power`, POWER_ORDERS[wanted]);
    this.#ordered.set(uuid, wanted);
    return working();
  }

  forget(host: BareMetalHost): Promise<Progress> {
    return unlessRefused(async () => {
      const node = await this.#nodeOf(host);
      return node ? remove(this.#client, node) : DONE;
    });
  }

  /** Why an install could not use the host, if that can be told without changing anything. */
  async obstacleTo(host: BareMetalHost): Promise<string | undefined> {
    const checked = await unlessRefused(() => checkRegistration(this.#client, host, this.#owner).then(() => DONE));
    return checked.state === 'failed' ? checked.message : undefined;
  }

  /** Every node of this owner's. They are told by name, since Ironic's own `owner` is for Keystone's projects. */
  async nodes(): Promise<IronicNode[]> {
    const nodes: IronicNode[] = [];
    for (let marker = ''; ; marker = `?marker=${nodes.at(-1)?.uuid}`) {
      const page = await this.#client.request<{ nodes: IronicNode[]; next?: string }>('GET', `/nodes/detail${marker}`);
      nodes.push(...page.nodes);
      if (!page.next) return nodes.filter((node) => isOwnedBy(this.#owner, node));
    }
  }

  /** One step towards a node that is erased and powered off. A host that the cluster never booted is left as it is. */
  retire(node: IronicNode, attempt: string): Promise<Progress> {
    return unlessRefused(async () => {
      if (!node.extra.slipway_booted || isLeaving(node)) return DONE;
      if (node.reservation) return working(node);
      const fault = powerFaultOf(node);
      if (fault) return failed(fault);
      if (node.provision_state === 'enroll') return failureOf(node);
      const erased = await this.#undeploy(node, attempt, {});
      return erased.state === 'done' ? this.#power(node, 'hard off') : erased;
    });
  }

  remove(node: IronicNode): Promise<Progress> {
    return unlessRefused(() => remove(this.#client, node));
  }
}

function cleaningOf(host: BareMetalHost): Changes {
  return { automated_clean: specOf(host).automatedCleaningMode !== 'disabled' };
}
