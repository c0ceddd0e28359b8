import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { HostPath } from '../../../node/agent/layout.ts';
import { builtInImages } from '../../../node/images/built-in.ts';
import { InRelease, releaseFolder, releasesOn } from '../../../release/folder.ts';
import { PROGRAMS } from '../../../release/programs.ts';
import { SECOND } from '../../../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../../../system/errors.ts';
import type { Log } from '../../../system/log.ts';
import { type Daemon, isRunning, stopDaemon } from '../../../system/processes.ts';
import { backoff, pause } from '../../../system/waiting.ts';
import type { Driver, LocalInstance, LocalPlatform } from '../driver.ts';
import { PlatformStore } from '../store.ts';
import { DiskPath, type Share } from './boot-plan.ts';
import { installAgent, prepareSystem } from './disk.ts';
import { booted, powerOff, powerOn, runningHosts } from './host.ts';
import { startNewAgentLog } from './host-logs.ts';
import { imageFolder } from './image-store.ts';
import { findSwitch, namespaceOf, prepareBridges, startSwitch } from './switch.ts';

export interface RealDriverOptions {
  /** Marks this cluster's processes and cgroups, and no other's: not even those of a copy of its directory. */
  readonly owner: string;
  readonly platformDir: string;
  readonly log: Log;
  /** Ends the driver's watch over its hosts, and leaves them running. */
  readonly signal: AbortSignal;
}

/** Boots machines as Linux namespaces on this one. It adopts the network and the hosts that are running already. */
export async function startRealDriver(platform: LocalPlatform, options: RealDriverOptions): Promise<Driver> {
  const driver = new RealDriver(platform, options);
  await driver.network();
  return driver;
}

/** Leaves no process, mount, namespace or cgroup of the cluster's hosts. The platform's daemon must have ended. */
export async function stopRealNodes(owner: string): Promise<void> {
  await powerOff(owner);
  const network = findSwitch(owner);
  if (network) await stopDaemon(network, 0);
}

class RealDriver implements Driver {
  readonly #platform: LocalPlatform;
  readonly #options: RealDriverOptions;
  readonly #turns = new Map<string, Promise<unknown>>();
  /** The latest life of each host that should be on. */
  readonly #hosts = new Map<string, Daemon>();
  #switch: Daemon | undefined;

  constructor(platform: LocalPlatform, options: RealDriverOptions) {
    this.#platform = platform;
    this.#options = options;
    this.#switch = findSwitch(options.owner);
  }

  boot(instance: LocalInstance, disk: string): Promise<void> {
    return this.#inTurn(instance.name, () => this.#boot(instance, disk));
  }

  halt({ name }: LocalInstance): Promise<void> {
    return this.#inTurn(name, () => {
      this.#hosts.delete(name);
      return powerOff(this.#options.owner, name);
    });
  }

  /** The running switch, with bridges for the instance if one is given. */
  network(instance?: LocalInstance): Promise<Daemon> {
    return this.#inTurn('/network', async () => {
      if (!this.#switch || !isRunning(this.#switch)) {
        // The hosts' links went with the old switch, and a boot is what makes new ones.
        await powerOff(this.#options.owner);
        this.#switch = await startSwitch(this.#platform, this.#options.owner, this.#options.platformDir);
      }
      if (instance) await prepareBridges(this.#switch, instance.interfaces);
      return this.#switch;
    });
  }

  /** Runs `work` after all earlier work on the same thing. */
  #inTurn<T>(thing: string, work: () => Promise<T>): Promise<T> {
    const turn = (this.#turns.get(thing) ?? Promise.resolve()).then(work, work);
    this.#turns.set(thing, turn);
    return turn;
  }

  async #boot(instance: LocalInstance, disk: string): Promise<void> {
    const { name, userData } = instance;
    if (!userData) return;
    try {
      await this.network();
      const running =
        runningHosts(this.#options.owner).get(name) ?? (await this.#powerOn({ ...instance, userData }, disk));
      const host = await booted(running, disk, this.#options.signal);
      if (this.#hosts.get(name)?.pid === host.pid) return;
      this.#hosts.set(name, host);
      void this.#watch(instance, disk, host);
    } catch (cause) {
      if (!this.#options.signal.aborted) await powerOff(this.#options.owner, name);
      throw new SlipwayError('BootFailed', messageOf(cause), {
        exit: Exit.infrastructure,
        cause,
      });
    }
  }

  async #powerOn(instance: LocalInstance & Required<Pick<LocalInstance, 'userData'>>, disk: string): Promise<Daemon> {
    const { name, hostname, interfaces, userData, controlPlane } = instance;
    await powerOff(this.#options.owner, name);
    await startNewAgentLog(disk);
    const system = await prepareSystem(disk, instance);
    await installAgent(
      disk,
      { join: userData, controlPlane, sharedMachine: true },
      await builtInImages(userData.release, controlPlane !== undefined),
    );
    const shares = [...system, ...(await this.#clusterShares(instance))];
    const switchNamespace = namespaceOf(await this.network(instance));
    this.#options.signal.throwIfAborted();
    return powerOn(this.#options.owner, name, disk, { hostname, interfaces, switchNamespace, shares });
  }

  async #clusterShares({ controlPlane, userData }: LocalInstance): Promise<Share[]> {
    const { platformDir } = this.#options;
    const { shelf } = new PlatformStore(platformDir);
    for (const folder of [imageFolder(platformDir), shelf]) await mkdir(folder, { recursive: true });
    // A machine that was made after an update starts from that update's programs.
    const update = (await releasesOn(shelf)).find(({ version }) => version === userData?.release);
    const isInstalled = !update || update.version === this.#platform.release;
    const binDir = isInstalled ? this.#platform.binDir : join(releaseFolder(shelf, update), InRelease.programs);
    // One by one, since any of them may be a link to a place that a host does not see.
    const programs = PROGRAMS.map((name) => ({
      source: join(binDir, name),
      target: join(HostPath.bin, name),
    })).filter(({ source }) => existsSync(source));
    return [
      ...programs,
      { source: shelf, target: HostPath.releases },
      { source: imageFolder(platformDir), target: HostPath.userImages },
      ...(controlPlane ? [{ source: platformDir, target: DiskPath.platform, writable: true }] : []),
    ];
  }

  /** Boots a host again when it, or the switch, has ended without being halted, as a hypervisor would. */
  async #watch(instance: LocalInstance, disk: string, host: Daemon): Promise<void> {
    const { log, signal } = this.#options;
    const network = this.#switch;
    const isCurrent = (): boolean => !signal.aborted && this.#hosts.get(instance.name) === host;
    const isConnected = (): boolean => network !== undefined && isRunning(network);
    while (isCurrent() && isRunning(host) && isConnected()) await pause(SECOND, signal);
    if (isCurrent())
      log.error(`host ${instance.name} ${isConnected() ? 'died' : 'lost its network'}: booting it again`);
    for (let failures = 1; isCurrent(); failures++) {
      await this.#inTurn(instance.name, async () => isCurrent() && this.#boot(instance, disk)).catch(
        (error: unknown) => {
          log.error(`host ${instance.name} did not boot: ${messageOf(error)}`);
          return pause(backoff(failures, SECOND, 30 * SECOND), signal);
        },
      );
    }
  }
}
