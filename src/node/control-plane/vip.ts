import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { networkInterfaces } from 'node:os';
import { pipeline } from 'node:stream';
import ipaddr from 'ipaddr.js';
import { CONSOLE_NODE_PORT } from '../../api/names.ts';
import { leadWhileElected } from '../../kube/leader.ts';
import { untilAged } from '../../pki/expiry.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { pause, scoped } from '../../system/waiting.ts';
import { runProgram } from '../agent/programs.ts';
import { type Route, serveAgent } from './agent-server.ts';
import { operatorConnection } from './credentials.ts';
import type { Member } from './member.ts';

const LEASE = { namespace: 'kube-system', name: 'api-vip' };
const LEASE_SECONDS = 6;
/** The kernel drops the address unless it is refreshed, so an agent that dies does not keep it. */
const LIFETIME = ['valid_lft', '4', 'preferred_lft', '4'];
const DISCARD_PORT = 9;

interface Holder {
  readonly vip: string;
  readonly member: Member;
  readonly routes: ReadonlyMap<string, Route>;
  readonly log: Log;
}

function linkOf(address: string): { device: string; network: string } {
  for (const [device, entries = []] of Object.entries(networkInterfaces())) {
    const cidr = entries.find((entry) => entry.address === address)?.cidr;
    if (cidr) return { device, network: ipaddr.IPv4.networkAddressFromCIDR(cidr).toString() };
  }
  throw new Error(`no interface has the address ${address}`);
}

/**
 * Tells the neighbours where the address now is. Sending from it to the network's own address, which no host has,
 * makes the kernel broadcast three ARP requests in its name, and each host that knows it takes the new hardware address.
 */
async function announce(vip: string, network: string): Promise<void> {
  const socket = createSocket('udp4');
  try {
    await once(socket.bind({ address: vip }), 'listening');
    await new Promise((resolve, reject) => {
      socket.send('', DISCARD_PORT, network, (error) => (error ? reject(error) : resolve(undefined)));
    });
  } finally {
    socket.close();
  }
}

/** kube-proxy takes a NodePort on a node's own address alone. */
async function forwardConsole(vip: string, own: string, signal: AbortSignal): Promise<void> {
  const server = createServer((client) => pipeline(client, connect(CONSOLE_NODE_PORT, own), client, () => undefined));
  await once(server.listen({ host: vip, port: CONSOLE_NODE_PORT, signal }), 'listening');
}

/** The address leads to the relay, so it outlasts this host's own API server. It leads to the agent and the console too. */
async function hold({ vip, member: { config, relay }, routes, log }: Holder, signal: AbortSignal): Promise<void> {
  const { device, network } = linkOf(config.address);
  const change = (verb: string, ...rest: string[]): Promise<string> =>
    runProgram('ip', ['address', verb, `${vip}/32`, 'dev', device, ...rest]);
  await change('replace', ...LIFETIME);
  try {
    await relay.listen(vip, config.apiPort, signal);
    await serveAgent({ ...config, address: vip }, routes, log, signal);
    await forwardConsole(vip, config.address, signal);
    await announce(vip, network).catch((error: unknown) => log.error(`cannot announce ${vip}: ${messageOf(error)}`));
    log.info(`holding ${vip} on ${device}`);
    for (await pause(SECOND, signal); !signal.aborted; await pause(SECOND, signal))
      await change('replace', ...LIFETIME);
  } finally {
    await change('delete');
  }
}

/** Holds the API's virtual address whenever this master has its Lease, until the signal aborts. */
export async function runVip(holder: Holder, signal: AbortSignal): Promise<void> {
  const { vip, member, log } = holder;
  const holdThrough = async (term: AbortSignal): Promise<void> => {
    while (!term.aborted) {
      await scoped(term, undefined, (scope) => hold(holder, scope)).catch((error: unknown) => {
        log.error(`cannot hold ${vip}: ${messageOf(error)}`);
        return pause(SECOND, term);
      });
    }
  };
  while (!signal.aborted) {
    const connection = await operatorConnection(member.config.dataDir);
    const election = { connection, lease: LEASE, candidate: member.name, leaseSeconds: LEASE_SECONDS, log };
    await scoped(signal, undefined, (scope, end) => {
      void untilAged(connection.cert ?? '', 3 / 4, scope).then(end);
      return leadWhileElected(election, scope, async (term) => void holdThrough(term.signal));
    });
    await pause(SECOND, signal);
  }
}
