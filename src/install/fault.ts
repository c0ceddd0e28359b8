import { randomUUID } from 'node:crypto';
import { MACHINE_NAMESPACE } from '../api/names.ts';
import { holdsIn } from '../providers/baremetal/simulated/hosts.ts';
import type { PowerRequest } from '../providers/local/store.ts';
import { MINUTE, SECOND } from '../system/duration.ts';
import { Exit, SlipwayError } from '../system/errors.ts';
import { Bell, scoped } from '../system/waiting.ts';
import { ClusterDirectory } from './directory.ts';
import { localRecord } from './lifecycle.ts';
import { refuseStopped } from './platform-watch.ts';

const DONE = { 'power-off': 'Powered off', 'power-on': 'Powered on', reboot: 'Rebooted' } as const;

/** A machine may be named as `oc` prints it, or by its Node. */
async function machineNamed({ platform: { instances } }: ClusterDirectory, given: string): Promise<string> {
  const name = given.replace(/^(machine|node)[\w.]*\//, '');
  const names = await instances.names();
  if (names.includes(name)) return name;
  for (const candidate of names) {
    if ((await instances.get(candidate))?.hostname === name) return candidate;
  }
  throw new SlipwayError('NoSuchMachine', `the cluster has no machine ${given}`, {
    remedy: `Its machines are: ${names.slice(0, 20).join(', ')}${names.length > 20 ? ', ...' : ''}`,
  });
}

/** Pulls or pushes a machine's plug, behind the cluster's back, and returns once the platform has done it. */
export async function injectFault(
  path: string,
  action: PowerRequest['action'],
  machine: string,
  signal: AbortSignal,
): Promise<string> {
  const dir = ClusterDirectory.existing(path);
  const record = await localRecord(dir);
  const name = await machineNamed(dir, machine);
  await refuseStopped(dir, record);
  const { power, status } = dir.platform;
  const id = randomUUID();

  return scoped(signal, MINUTE, async (deadline) => {
    const bell = new Bell();
    status.watch(bell.ring, deadline);
    await power.set(name, { id, action });
    while (!deadline.aborted) {
      const { request, state, message } = (await status.get(name)) ?? {};
      if (request === id && state === 'error')
        throw new SlipwayError('BootFailed', `${name}: ${message}`, { exit: Exit.infrastructure });
      if (request === id) return `${DONE[action]} ${record.plan.nodes} machine ${name}`;
      await bell.wait(SECOND, deadline);
    }
    throw new SlipwayError('NoAnswer', `the platform has not yet carried out ${action} of ${name}`, {
      exit: Exit.infrastructure,
      remedy: `Its logs are in ${dir.logs}`,
    });
  });
}

/** Lets a simulated host that `inspection-hangs` holds finish its inspection. */
export async function releaseHost(path: string, host: string): Promise<string> {
  const dir = ClusterDirectory.existing(path);
  await localRecord(dir);
  const [holds, name] = [holdsIn(dir.platform), host.replace(/^(baremetalhost|bmh|machine)[\w.]*\//, '')];
  const hold = (await holds.names()).includes(name) ? await holds.get(name) : undefined;
  if (!hold) {
    throw new SlipwayError('NoSuchHost', `no host ${host} is held in inspection`, {
      remedy: `See which are with: oc get bmh -n ${MACHINE_NAMESPACE}`,
    });
  }
  await holds.set(name, { ...hold, released: true });
  return `Released simulated host ${name}`;
}
