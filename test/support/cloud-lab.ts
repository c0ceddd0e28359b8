// No guest boots in a test bed of OpenStack or Ironic. These hosts stand in: the real cloud-init runs their user data.
import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { namespaceOf } from '../../src/providers/local/real/switch.ts';
import { addressAt, prefixOf } from '../../src/system/cidr.ts';
import { startDaemon } from '../../src/system/processes.ts';
import { pause } from '../../src/system/waiting.ts';
import { Lab } from './lab.ts';

/** It reads the seed on the disk, and looks for no metadata service. */
const CLOUD_INIT = `datasource_list: [NoCloud]
network: {config: disabled}
system_info: {distro: debian}
cloud_init_modules: [write-files, runcmd, scripts-user]
`;
const NAT = `table ip lab {
  map floating { type ipv4_addr : ipv4_addr; }
  chain output { type nat hook output priority -100; dnat to ip daddr map @floating; }
  chain prerouting { type nat hook prerouting priority -100; dnat to ip daddr map @floating; }
}`;
const INLET = `const [, path, host, port] = process.argv;
net.createServer((client) => stream.pipeline(client, net.connect(Number(port), host), client, () => {})).listen(path);`;

const networkOf = (cidr) => `${ipaddr.IPv4.networkAddressFromCIDR(cidr).toString()}/${prefixOf(cidr)}`;

export class CloudLab extends Lab {
  #networks = [];
  #interfaces = new Map();
  #forwards = [];

  async start(networks = []) {
    await this.openNetwork();
    await this.run('nft', ['-f', '-'], { input: NAT });
    for (const cidr of networks) await this.addNetwork(cidr);
  }

  #nic(cidr) {
    if (!this.#networks.includes(networkOf(cidr))) this.#networks.push(networkOf(cidr));
    return { network: this.#networks.indexOf(networkOf(cidr)), cidrs: [cidr] };
  }

  /** The lab itself holds each network's first address, and routes between them. */
  addNetwork(cidr) {
    return this.wire([this.#nic(cidr)]);
  }

  /** Keeps a program running on the lab's network, with its output in `log(name)`. */
  serve(name, command, args, env) {
    const inside = [`--net=${namespaceOf(this.daemon('switch'))}`, command, ...args];
    return startDaemon(this.owner, { name, command: 'nsenter', args: inside, env }, this.log(name));
  }

  /** Starts a host on a fresh disk. Its way out is the network of `gatewayOn`, or else of its first address. */
  async boot(name, { addresses, userData, gatewayOn = addresses[0] }) {
    this.#interfaces.set(
      name,
      addresses.map((cidr) => this.#nic(cidr)),
    );
    await this.format(name, 'cloud-init.service', {
      'etc/cloud/cloud.cfg': CLOUD_INIT,
      'etc/pam.d/sshd': ['auth', 'account', 'session'].map((step) => `${step} required pam_permit.so\n`).join(''),
      'etc/systemd/system/cloud-init.service': `[Service]
ExecStartPre=ip route replace default via ${addressAt(networkOf(gatewayOn), 1)}
ExecStart=/usr/bin/cloud-init init
KillMode=process
StandardOutput=append:/var/log/cloud-init-output.log
`,
      'var/lib/cloud/seed/nocloud/meta-data': JSON.stringify({ 'instance-id': name }),
      'var/lib/cloud/seed/nocloud/user-data': userData,
    });
    await this.powerOn(name);
  }

  async powerOn(name) {
    if (!this.daemon(name)) await this.startHost(name, this.#interfaces.get(name));
  }

  async remove(name) {
    await this.powerOff(name);
    rmSync(this.disk(name), { recursive: true, force: true });
  }

  /** Stands in for a floating IP. The network of `to` must exist. */
  async nat(from, to) {
    await this.run('nft', ['delete', 'element', 'ip', 'lab', 'floating', `{ ${from} }`], { reject: false });
    await this.run('nft', ['add', 'element', 'ip', 'lab', 'floating', `{ ${from} : ${to} }`]);
    await this.run('ip', ['route', 'replace', from, 'via', to]);
  }

  /** Gives a loopback port of this process that leads to `host` and `port` in the lab. */
  async forward(host, port) {
    const name = `inlet-${this.#forwards.length}`;
    const path = join(this.root, name);
    const server = createServer((client) => pipeline(client, connect(path), client, () => undefined)).unref();
    this.#forwards.push(server);
    await this.serve(name, process.execPath, ['-e', INLET, path, host, String(port)]);
    while (!existsSync(path)) await pause(10);
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  }

  async dispose() {
    for (const server of this.#forwards) server.close();
    await super.dispose();
  }
}
