// Makes a host known to Ironic, and finds out whether its BMC answers.
import { createHash } from 'node:crypto';
import type { BareMetalHost, HostSpec } from '../../../api/baremetal.ts';
import { HostState, isIn } from '../../../api/host-state.ts';
import { type BmcAddress, parseBmcAddress } from '../bmc-address.ts';
import { specOf } from '../host-settings.ts';
import { type Credentials, DONE, failed, type Progress } from '../provisioner.ts';
import { firstWords, type IronicClient, IronicRefusal } from './client.ts';
import {
  amend,
  attemptNote,
  hasRun,
  IN_BAND,
  isLeaving,
  type IronicNode,
  offered,
  order,
  type Port,
  remove,
  unlessRefused,
  working,
} from './node.ts';

interface Registration {
  readonly host: BareMetalHost;
  readonly credentials: Credentials;
  readonly uuid: string;
  readonly owner: string;
}

const BOOT_MODES = {
  UEFI: 'boot_mode:uefi',
  UEFISecureBoot: 'boot_mode:uefi,secure_boot:true',
  legacy: 'boot_mode:bios',
};
const IDRAC = { power_interface: 'idrac-redfish', management_interface: 'idrac-redfish' };

function bmcOf(host: BareMetalHost): BmcAddress {
  const bmc = parseBmcAddress(specOf(host).bmc?.address ?? '');
  if (typeof bmc === 'string') throw new IronicRefusal(400, `spec.bmc.address: ${bmc}`);
  return bmc;
}

function bootInterfaces(bmc: BmcAddress): string[] {
  if (bmc.protocol === 'ipmi' || bmc.boot === 'network') return ['ipxe', 'pxe'];
  if (bmc.boot === 'http') return ['redfish-https'];
  return [bmc.protocol === 'idrac' ? 'idrac-redfish-virtual-media' : 'redfish-virtual-media'];
}

function driverInfo(bmc: BmcAddress, spec: HostSpec, { username, password }: Credentials): Record<string, unknown> {
  if (bmc.protocol === 'ipmi') {
    return {
      ipmi_address: bmc.host,
      ipmi_port: bmc.port,
      ipmi_priv_level: bmc.privilege,
      ipmi_username: username,
      ipmi_password: password,
    };
  }
  return {
    redfish_address: bmc.origin,
    redfish_system_id: bmc.system,
    redfish_username: username,
    redfish_password: password,
    redfish_verify_ca: spec.bmc?.disableCertificateVerification ? false : undefined,
  };
}

/** Ironic does not show a password again, so the Secret's version stands for it. */
export function fingerprintOf(host: BareMetalHost, { version }: Credentials): string {
  const { bmc, bootMACAddress, bootMode, architecture } = specOf(host);
  const { address, credentialsName, disableCertificateVerification = false } = bmc ?? {};
  const settings = [address, credentialsName, disableCertificateVerification, bootMACAddress, bootMode, architecture];
  return createHash('sha256')
    .update(JSON.stringify([...settings, version]))
    .digest('hex');
}

/** ipmitool says the same of a wrong password as of a BMC that is not there. */
function refusal(bmc: BmcAddress, host: BareMetalHost, said: string): Progress {
  const secret = `Secret ${specOf(host).bmc?.credentialsName}`;
  const isLogin = /\b(401|403)\b|AccessError/.test(said);
  const unknown = bmc.protocol === 'ipmi' ? `does not answer, or refuses the login in ${secret}` : 'cannot be used';
  const why = said.replace(/^Failed to get power state for node \S+ Error: /, '');
  return failed(`the BMC ${isLogin ? `refuses the login in ${secret}` : unknown}: ${why}`);
}

export function isOwnedBy(owner: string, node: IronicNode | undefined): boolean {
  return node?.name?.startsWith(`${owner}~`) ?? false;
}

/** The node that has the host's boot MAC address, if one has. */
async function holderOfMac(client: IronicClient, host: BareMetalHost): Promise<IronicNode | undefined> {
  const mac = specOf(host).bootMACAddress?.toLowerCase();
  if (!mac) return undefined;
  const [port] = (await client.request<{ ports: Port[] }>('GET', `/ports/detail?address=${mac}`)).ports;
  return port && client.get(`/nodes/${port.node_uuid}`);
}

function macTaken({ name, uuid }: IronicNode): IronicRefusal {
  return new IronicRefusal(409, `its boot MAC address belongs to another node of Ironic's: ${name ?? uuid}`);
}

/** Throws what would keep Ironic from registering the host and writing an image to it. It changes nothing. */
export async function checkRegistration(client: IronicClient, host: BareMetalHost, owner: string): Promise<void> {
  const [bmc, holder] = [bmcOf(host), await holderOfMac(client, host)];
  if (holder && !isOwnedBy(owner, holder)) throw macTaken(holder);
  await offered(client, bmc.protocol, 'boot', bootInterfaces(bmc));
  await offered(client, bmc.protocol, 'inspect', IN_BAND);
  await offered(client, bmc.protocol, 'deploy', ['direct']);
}

async function enroll(client: IronicClient, { host, uuid, owner }: Registration, bmc: BmcAddress): Promise<void> {
  const { namespace, name } = host.metadata;
  await client.request('POST', '/nodes', {
    uuid,
    name: [owner, namespace, name].join('~'),
    driver: bmc.protocol,
    boot_interface: await offered(client, bmc.protocol, 'boot', bootInterfaces(bmc)),
    ...(bmc.protocol === 'idrac' && IDRAC),
    // If Ironic has lost its database, the host's own state is all that says so.
    extra: { slipway_booted: !isIn(host, HostState.registering, HostState.external) },
  });
}

/** Tries the BMC of a node that Ironic has verified before, for which it has no order. */
async function verifyAgain(client: IronicClient, node: IronicNode): Promise<void> {
  await client.request('GET', `/nodes/${node.uuid}/management/boot_device`);
  if (node.fault === 'power failure') await amend(client, node, { maintenance: false });
}

/** Takes a step towards a node with the host's driver and port, and gives that node once there is one. */
async function nodeFor(
  client: IronicClient,
  registration: Registration,
  bmc: BmcAddress,
): Promise<IronicNode | undefined> {
  const { host, uuid } = registration;
  const address = specOf(host).bootMACAddress?.toLowerCase();
  // Asked first, so that Ironic is never given a second node with power over somebody else's server.
  const holder = await holderOfMac(client, host);
  if (holder && holder.uuid !== uuid) throw macTaken(holder);

  const node = holder ?? (await client.get<IronicNode>(`/nodes/${uuid}`));
  if (!node) return enroll(client, registration, bmc).then(() => undefined);
  if (node.reservation || node.provision_state === 'verifying') return undefined;
  const lacksPort = address !== undefined && !holder;
  const isOfOtherServer = lacksPort && node.extra.slipway_registration !== undefined;
  const fits = node.driver === bmc.protocol && bootInterfaces(bmc).includes(node.boot_interface);
  if (isOfOtherServer || !fits || isLeaving(node)) return remove(client, node).then(() => undefined);
  if (lacksPort) await client.request('POST', '/ports', { node_uuid: uuid, address, pxe_enabled: true });
  return node;
}

export async function register(client: IronicClient, registration: Registration, attempt: string): Promise<Progress> {
  const { host, credentials } = registration;
  const [spec, bmc] = [specOf(host), bmcOf(host)];
  const node = await nodeFor(client, registration, bmc);
  if (!node) return working();

  const fingerprint = fingerprintOf(host, credentials);
  const id = `register ${fingerprint} ${attempt}`;
  const isNew = node.provision_state === 'enroll';
  if (isNew && hasRun(node, id)) return refusal(bmc, host, firstWords(node.last_error ?? ''));
  if (!hasRun(node, id)) {
    await amend(client, node, {
      driver_info: driverInfo(bmc, spec, credentials),
      'properties/capabilities': BOOT_MODES[spec.bootMode ?? 'UEFI'],
      ...(spec.architecture && { 'properties/cpu_arch': spec.architecture }),
      'extra/slipway_registration': '',
      ...(isNew && attemptNote(node, id)),
    });
    if (isNew) return order(client, node, 'manage');
    const verified = await unlessRefused(() => verifyAgain(client, node).then(() => DONE));
    if (verified.state !== 'done') return verified.state === 'failed' ? refusal(bmc, host, verified.message) : verified;
  }
  await amend(client, node, { 'extra/slipway_registration': fingerprint });
  return DONE;
}
