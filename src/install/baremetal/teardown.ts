import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import type { IronicNode } from '../../providers/baremetal/ironic/node.ts';
import type { IronicProvisioner } from '../../providers/baremetal/ironic/provisioner.ts';
import type { Progress } from '../../providers/baremetal/provisioner.ts';
import { formatDuration, MINUTE, SECOND } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { pause } from '../../system/waiting.ts';
import type { Run } from '../run.ts';

const TIME_LIMIT = 45 * MINUTE;

const hostOf = ({ name, uuid }: IronicNode): string => name?.split('~').at(-1) ?? uuid;

/**
 * Erases and powers off every host that Ironic has under the cluster's name, and then removes their nodes. None is
 * removed before all are down, since a master that still ran would register it again.
 */
export async function retireHosts(ironic: IronicProvisioner, { log, signal }: Run): Promise<void> {
  const [attempt, started] = [`destroy ${randomUUID()}`, Date.now()];
  const each = (nodes: readonly IronicNode[], step: (node: IronicNode) => Promise<Progress>): Promise<Progress[]> =>
    pMap(nodes, step, { concurrency: 8 });
  const failures = new Map<string, string>();

  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    const nodes = (await ironic.nodes()).filter((node) => !failures.has(hostOf(node)));
    if (nodes.length === 0) break;
    const booted = nodes.filter(({ extra }) => extra.slipway_booted).map(hostOf);
    if (round === 0 && booted.length > 0) log.info(`Erasing and powering off ${booted.join(', ')}`);
    const retired = await each(nodes, (node) => ironic.retire(node, attempt));
    const areDown = retired.every(({ state }) => state === 'done');
    if (areDown && failures.size > 0) break;
    const steps = areDown ? await each(nodes, (node) => ironic.remove(node)) : retired;
    const elapsed = Date.now() - started;
    for (const [index, node] of nodes.entries()) {
      const step = steps[index];
      if (step?.state === 'failed') failures.set(hostOf(node), step.message);
      if (step?.state === 'working' && elapsed > TIME_LIMIT)
        failures.set(hostOf(node), `it is still ${node.provision_state} after ${formatDuration(TIME_LIMIT)}`);
    }
    if (!areDown) await pause(Math.min(10 * SECOND, Math.max(400, elapsed / 20)), signal);
  }
  if (failures.size === 0) return;
  const lines = [...failures].map(([host, why]) => `host ${host} could not be deprovisioned: ${why}`);
  throw new SlipwayError('HostsNotDeprovisioned', lines.join('\n'), {
    exit: Exit.infrastructure,
    remedy: 'Mend the BMC and run the command again. To give a host up as it is, delete its node in Ironic first.',
  });
}
