import { WorkQueue } from '../../kube/work-queue.ts';
import { type SimulatedHost, startSimulatedKubelet } from '../../node/simulated/kubelet.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { aborted, pause, scoped } from '../../system/waiting.ts';
import type { Driver } from './driver.ts';

const REBOOT_TIME = 2 * SECOND;
/** The nodes share a machine with their control plane, which loses its watches and its Leases if all join at once. */
const JOINING_AT_ONCE = 32;
/** A node that takes longer goes on trying, but no longer holds up the next. */
const TURN = 10 * SECOND;

interface Powered {
  readonly name: string;
  readonly host: SimulatedHost;
  readonly power: AbortController;
}

/** Machines that are each a simulated kubelet inside this process. */
export function simulatedDriver(
  shared: Pick<SimulatedHost, 'workload' | 'releases' | 'anonymous' | 'log'>,
  signal: AbortSignal,
): Driver {
  const powered = new Map<string, Powered>();
  const halted = new Set<string>();
  signal.addEventListener('abort', () => powered.forEach(({ power }) => power.abort()), { once: true });

  async function join({ name, host, power }: Powered): Promise<void> {
    const joined = startSimulatedKubelet(host, power.signal).catch((error: unknown) => {
      if (!power.signal.aborted) shared.log.error(`${name}: ${messageOf(error)}`);
    });
    await scoped(power.signal, TURN, (turn) => Promise.race([joined, aborted(turn)]));
  }

  const joining = new WorkQueue(JOINING_AT_ONCE, async (id) => {
    const machine = powered.get(id);
    if (machine && !signal.aborted) await join(machine);
  });
  joining.open();

  return {
    async boot({ id, name, userData: config }, disk) {
      if (!config || powered.has(id)) return;
      const rebooted = halted.delete(id);
      if (rebooted) await pause(REBOOT_TIME, signal);
      powered.set(id, { name, host: { ...shared, config, disk, rebooted }, power: new AbortController() });
      joining.add(id);
    },
    async halt({ id }) {
      powered.get(id)?.power.abort();
      if (powered.delete(id)) halted.add(id);
    },
  };
}
