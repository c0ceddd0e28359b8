// A node of Ironic's, and the requests that change one.
import { DONE, failed, type Progress } from '../provisioner.ts';
import { firstWords, type IronicClient, IronicRefusal } from './client.ts';

/** What Slipway notes on a node, so that whoever comes after a kill knows what has been asked of it. */
interface Notes {
  /** A digest of the settings with which the BMC has answered. */
  readonly slipway_registration?: string;
  /** The last attempt, and when the node had last changed its state before that. */
  readonly slipway_attempt?: { readonly id: string; readonly after: string | null };
  /** The cluster has booted this host, so it is the cluster's to power off. */
  readonly slipway_booted?: boolean;
}

export interface IronicNode {
  readonly uuid: string;
  /** Ours are `OWNER~NAMESPACE~HOST`. */
  readonly name: string | null;
  readonly driver: string;
  readonly boot_interface: string;
  readonly provision_state: string;
  readonly provision_updated_at: string | null;
  readonly power_state: string | null;
  readonly target_power_state: string | null;
  /** It may be left from long ago, so it is read only in a state that means failure. */
  readonly last_error: string | null;
  readonly maintenance: boolean;
  readonly maintenance_reason: string | null;
  readonly fault: string | null;
  /** The conductor that holds its lock. */
  readonly reservation: string | null;
  readonly inspection_finished_at: string | null;
  readonly properties: Readonly<Record<string, string | number | undefined>>;
  readonly extra: Notes;
}

export interface Port {
  readonly address: string;
  readonly node_uuid: string;
  readonly pxe_enabled: boolean;
}

/** New values by JSON pointer, without its first slash. */
export type Changes = Readonly<Record<string, unknown>>;

/** Only the ramdisk can tell a host's addresses. `inspector` is what Ironic had before `agent`. */
export const IN_BAND = ['agent', 'inspector'];
export const OUT_OF_BAND = ['redfish', 'idrac-redfish'];

const LEAVING = 'Slipway is removing this node';

const WAITS: Readonly<Record<string, string>> = {
  'inspect wait': 'Ironic is waiting for the host to boot its ramdisk and report',
  'wait call-back': 'Ironic is waiting for the ramdisk to boot and write the image',
  'clean wait': 'Ironic is waiting for the ramdisk to boot and clean the disks',
};

export function working(node?: IronicNode): Progress {
  return { state: 'working', detail: node && WAITS[node.provision_state] };
}

export function failureOf({ last_error, provision_state }: IronicNode): Progress {
  return failed(last_error ? firstWords(last_error) : `Ironic has it in state ${provision_state}, and gives no reason`);
}

/** Turns Ironic's refusal of a step into that step's failure, unless it is only busy. */
export async function unlessRefused(step: () => Promise<Progress>): Promise<Progress> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof IronicRefusal)) throw error;
    return error.isBusy ? working() : failed(error.message);
  }
}

/** Ironic allows none in `wait call-back` or `clean wait`, and says that it is busy. */
export async function amend(client: IronicClient, { uuid }: IronicNode, changes: Changes): Promise<void> {
  const patch = Object.entries(changes).map(([path, value]) => ({ op: 'add', path: `/${path}`, value }));
  await client.request('PATCH', `/nodes/${uuid}`, patch);
}

export async function order(
  client: IronicClient,
  node: IronicNode,
  target: string,
  extras?: object,
): Promise<Progress> {
  await client.request('PUT', `/nodes/${node.uuid}/states/provision`, { target, ...extras });
  return working(node);
}

/** The note to make on a node just before an order. */
export function attemptNote(node: IronicNode, id: string): Changes {
  return { 'extra/slipway_attempt': { id, after: node.provision_updated_at } };
}

/** Whether the node's state comes of this attempt's order, and is not left from an earlier one. */
export function hasRun({ extra, provision_updated_at }: IronicNode, id: string): boolean {
  return extra.slipway_attempt?.id === id && extra.slipway_attempt.after !== provision_updated_at;
}

/** Whether its removal was cut short. */
export function isLeaving({ maintenance_reason }: IronicNode): boolean {
  return maintenance_reason === LEAVING;
}

/** Removes a node in any state. In maintenance, Ironic does so without touching the host. */
export async function remove(client: IronicClient, node: IronicNode): Promise<Progress> {
  await client.request('PUT', `/nodes/${node.uuid}/maintenance`, { reason: LEAVING });
  await client.request('DELETE', `/nodes/${node.uuid}`);
  return DONE;
}

/** The first of `wanted` that Ironic has enabled for the driver. */
export async function offered(
  client: IronicClient,
  driver: string,
  kind: 'boot' | 'inspect' | 'deploy',
  wanted: readonly string[],
): Promise<string> {
  const details = await client.get<Record<string, string[] | undefined>>(`/drivers/${driver}`);
  if (!details) throw new IronicRefusal(404, `Ironic needs ${driver} among its enabled_hardware_types`);
  const found = wanted.find((name) => details[`enabled_${kind}_interfaces`]?.includes(name));
  if (found) return found;
  throw new IronicRefusal(400, `Ironic needs ${wanted.join(' or ')} among its enabled_${kind}_interfaces`);
}
