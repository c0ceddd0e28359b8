// Answers Ironic as its ramdisk would: reports the hardware, cleans, and takes an image and a config drive.
import { createHash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { pause } from '../../../src/system/waiting.ts';
import { Port, SERVICES } from './layout.ts';

const DISKS = [
  {
    name: '/dev/sda',
    by_path: '/dev/disk/by-path/pci-0000:00:1f.2-ata-1',
    size: 240e9,
    rotational: false,
    serial: 'A1',
  },
  { name: '/dev/sdb', size: 4e12, rotational: true, serial: 'B2', model: 'Big and slow', wwn: null },
];
const HEADERS = { 'content-type': 'application/json', 'x-openstack-ironic-api-version': '1.68' };
const ERASE = { interface: 'deploy', step: 'erase_devices_metadata', priority: 99, abortable: true };
const WRITE = { interface: 'deploy', step: 'write_image', priority: 0 };

export async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} gave ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

export function reportHardware({ name, nics }, url) {
  const inventory = {
    hostname: `${name}.dhcp.test`,
    boot: { pxe_interface: nics[0].mac },
    interfaces: nics.map((nic) => ({ name: nic.name, mac_address: nic.mac, ipv4_address: nic.ip, ipv6_address: null })),
    cpu: { architecture: 'x86_64', count: 8, frequency: '2400.0', model_name: 'Test', flags: ['sse2'] },
    memory: { physical_mb: 16_384 },
    disks: DISKS,
    system_vendor: { manufacturer: 'Test bed', product_name: 'Stand-in', serial_number: name },
  };
  return fetch(url, { method: 'POST', headers: HEADERS, body: JSON.stringify({ inventory }) });
}

export class Agent {
  commands = [];

  constructor(server) {
    this.server = server;
  }

  /** Finds its node, and then tells Ironic that it is there until the power goes. */
  async run(parameters, signal) {
    const api = `${parameters['ipa-api-url']}/v1`;
    const callback_url = `http://${SERVICES}:${Port.rack}/agent/${this.server.name}`;
    for (let found; !signal.aborted; await pause(400, signal)) {
      if (!found) {
        const answer = await fetch(`${api}/lookup?addresses=${this.server.nics[0].mac}`, { headers: HEADERS });
        found = answer.ok ? await answer.json() : undefined;
      }
      if (!found) continue;
      const agent_token = parameters['ipa-agent-token'] ?? found.config.agent_token;
      const body = JSON.stringify({ callback_url, agent_token, agent_version: '9.4.0' });
      await (await fetch(`${api}/heartbeat/${found.node.uuid}`, { method: 'POST', headers: HEADERS, body })).text();
    }
  }

  async #writeImage({ image_info: image, configdrive }, { instance_info }) {
    const digest = createHash(image.os_hash_algo ?? 'md5')
      .update(await download(image.urls[0]))
      .digest('hex');
    if (digest !== (image.os_hash_value ?? image.checksum)) throw new Error(`the image's checksum is ${digest}`);
    const drive = gunzipSync(Buffer.from(configdrive, 'base64'));
    await this.server.install({
      image: image.urls[0],
      hints: instance_info.root_device,
      ...(await this.server.readDrive(drive)),
    });
  }

  async #carryOut(name, { step, node }) {
    const steps = (kind, offered) => ({ [kind]: { Generic: [offered] }, hardware_manager_version: { generic: '1' } });
    if (name === 'get_clean_steps') return steps('clean_steps', ERASE);
    if (name === 'get_deploy_steps') return steps('deploy_steps', WRITE);
    if (name === 'execute_clean_step') return this.server.erase().then(() => ({ clean_step: step }));
    if (name === 'execute_deploy_step') return this.#writeImage(step.args, node).then(() => ({ deploy_step: step }));
    if (name === 'power_off') await this.server.powerOff();
    return {};
  }

  async command({ name, params }) {
    const command_name = name.split('.')[1];
    const outcome = await this.#carryOut(command_name, params).then(
      (command_result) => ({ command_status: 'SUCCEEDED', command_result, command_error: null }),
      ({ message }) => ({ command_status: 'FAILED', command_result: null, command_error: { details: message } }),
    );
    // A step runs in the background of a real ramdisk, and Ironic asks later how it went.
    this.commands.push({ command_name, ...outcome });
    return command_name.startsWith('execute') ? { command_name, command_status: 'RUNNING' } : this.commands.at(-1);
  }
}
