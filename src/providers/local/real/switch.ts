import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { runProgram, SYSTEM_PATH } from '../../../node/agent/programs.ts';
import { lastWords } from '../../../node/supervisor.ts';
import { Exit, messageOf, SlipwayError } from '../../../system/errors.ts';
import { LOOPBACK } from '../../../system/ports.ts';
import { type Daemon, findDaemons, startDaemon } from '../../../system/processes.ts';
import { selfCommand } from '../../../system/self.ts';
import type { LocalPlatform, NetworkInterface } from '../driver.ts';
import type { Forward } from './relay.ts';
import { bridgeCommands, portOf } from './wiring.ts';

const NAME = 'switch';

function switchOwner(owner: string): string {
  return `${owner}:network`;
}

export function findSwitch(owner: string): Daemon | undefined {
  return findDaemons(switchOwner(owner)).get(NAME);
}

/** Has no name and no mount on the machine: it ends with the switch's process. */
export function namespaceOf({ pid }: Daemon): string {
  return `/proc/${pid}/ns/net`;
}

export function ipInSwitch(namespace: string, args: readonly string[]): Promise<string> {
  return runProgram('nsenter', [`--net=${namespace}`, 'ip', ...args]);
}

/** Starts a network namespace with no way out, and with the platform's ports as the ways in. */
export async function startSwitch(platform: LocalPlatform, owner: string, platformDir: string): Promise<Daemon> {
  const forwards = Object.entries(platform.ports) as [Forward['port'], number][];
  const { command, args } = selfCommand(['local-switch', platformDir]);
  const spec = {
    name: NAME,
    command: 'unshare',
    args: ['--net', command, ...args],
    env: { PATH: SYSTEM_PATH },
    ipc: true,
  };
  const logFile = join(platformDir, 'switch.log');
  const child = await startDaemon(switchOwner(owner), spec, logFile);
  const ended = once(child, 'exit');
  try {
    for (const [port, local] of forwards) {
      const listener = await listen(local);
      child.send({ port, of: forwards.length } satisfies Forward, listener);
      await Promise.race([once(child, 'message'), ended]).catch(() => ended);
      listener.close();
    }
  } finally {
    if (child.connected) child.disconnect();
  }
  const started = findSwitch(owner);
  if (started) return started;
  throw new Error(`the cluster's network did not start: ${await lastWords(logFile)}`);
}

async function listen(port: number): Promise<Server> {
  const listener = createServer((early) => early.destroy()).listen(port, LOOPBACK);
  await once(listener, 'listening').catch((cause: unknown) => {
    throw new SlipwayError('PortInUse', `cannot listen on ${LOOPBACK}:${port}: ${messageOf(cause)}`, {
      exit: Exit.infrastructure,
      remedy: 'Stop the program that has this port, and run the command again.',
      cause,
    });
  });
  return listener;
}

/** Makes the bridges that these interfaces plug into, and clears their ports. Only one call may run at a time. */
export async function prepareBridges(daemon: Daemon, interfaces: readonly NetworkInterface[]): Promise<void> {
  const ip = (args: readonly string[]): Promise<string> => ipInSwitch(namespaceOf(daemon), args);
  const links = (JSON.parse(await ip(['-json', 'link', 'show'])) as { ifname: string }[]).map(({ ifname }) => ifname);
  for (const nic of interfaces) {
    // The kernel removes a dead host's link in its own time, which may be just now.
    if (links.includes(portOf(nic))) await ip(['link', 'delete', portOf(nic)]).catch(() => undefined);
    for (const command of bridgeCommands(nic, links)) await ip(command);
  }
}
