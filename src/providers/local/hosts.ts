import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { WorkQueue } from '../../kube/work-queue.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import type { Log } from '../../system/log.ts';
import { aborted } from '../../system/waiting.ts';
import type { Driver, LocalInstance } from './driver.ts';
import type { InstanceStatus, PlatformStore } from './store.ts';

const RETRY = 10 * SECOND;

/** Keeps the hosts in step with the store until the signal aborts: boots new ones, serves power requests, removes the deleted. */
export async function runHosts(
  store: PlatformStore,
  driver: Driver,
  { disks, log, signal }: { disks: string; log: Log; signal: AbortSignal },
): Promise<void> {
  async function remove({ instance }: InstanceStatus): Promise<void> {
    await driver.halt(instance);
    await rm(join(disks, instance.name), { recursive: true, force: true });
    await store.power.delete(instance.name);
    await store.status.delete(instance.name);
    log.info(`removed ${instance.name}`);
  }

  async function power(instance: LocalInstance, before: InstanceStatus | undefined): Promise<void> {
    const { name } = instance;
    const base = { instance: { ...instance, userData: undefined }, state: 'running' as const };
    // The status comes first: it is what tells the provider, and our own successor, that there is a host to remove.
    if (!before) await store.status.set(name, base);
    const request = await store.power.get(name);
    let status: InstanceStatus = { ...base, request: request?.id };
    try {
      if (request?.action === 'power-off' || (request?.action === 'reboot' && request.id !== before?.request)) {
        await driver.halt(instance);
        if (request.action === 'reboot')
          await store.status.set(name, { ...base, state: 'stopped', request: before?.request });
      }
      if (request?.action === 'power-off') {
        status = { ...status, state: 'stopped' };
      } else if (instance.userData) {
        await mkdir(join(disks, name), { recursive: true, mode: 0o700 });
        await driver.boot(instance, join(disks, name));
      }
    } catch (error) {
      if (signal.aborted) return;
      status = { ...status, state: 'error', message: messageOf(error) };
      log.error(`${name}: ${messageOf(error)}`);
      queue.addAfter(name, RETRY);
    }
    if (
      status.state !== (before?.state ?? 'running') ||
      status.request !== before?.request ||
      status.message !== before?.message
    ) {
      await store.status.set(name, status);
    }
  }

  async function sync(name: string): Promise<void> {
    const [instance, status] = await Promise.all([store.instances.get(name), store.status.get(name)]);
    const replaced = status !== undefined && status.instance.id !== instance?.id;
    if (replaced) await remove(status);
    if (instance) await power(instance, replaced ? undefined : status);
  }

  const queue = new WorkQueue(32, (name) =>
    sync(name).catch((error: unknown) => {
      log.error(`${name}: ${messageOf(error)}`);
      queue.addAfter(name, RETRY);
    }),
  );
  store.instances.watch(queue.add, signal);
  store.power.watch(queue.add, signal);
  [...(await store.instances.names()), ...(await store.status.names())].forEach(queue.add);
  queue.open();
  await aborted(signal);
  queue.close();
}
