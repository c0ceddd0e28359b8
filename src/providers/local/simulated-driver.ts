import { type SimulatedHost, startSimulatedKubelet } from '../../node/simulated/kubelet.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { pause } from '../../system/waiting.ts';
import type { Driver } from './driver.ts';

const REBOOT_TIME = 2 * SECOND;

/** Machines that are each a simulated kubelet inside this process. */
export function simulatedDriver(
  shared: Pick<SimulatedHost, 'workload' | 'releases' | 'log'>,
  signal: AbortSignal,
): Driver {
  const powered = new Map<string, AbortController>();
  const halted = new Set<string>();
  signal.addEventListener('abort', () => powered.forEach((power) => power.abort()), { once: true });
  return {
    async boot({ id, name, userData: config }, disk) {
      if (!config || powered.has(id) || signal.aborted) return;
      const power = new AbortController();
      powered.set(id, power);
      const rebooted = halted.delete(id);
      if (rebooted) await pause(REBOOT_TIME, power.signal);
      startSimulatedKubelet({ ...shared, config, disk, rebooted }, power.signal).catch((error: unknown) => {
        if (!power.signal.aborted) shared.log.error(`${name}: ${messageOf(error)}`);
      });
    },
    async halt({ id }) {
      powered.get(id)?.abort();
      if (powered.delete(id)) halted.add(id);
    },
  };
}
