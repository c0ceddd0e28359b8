import { mkdirSync, readFileSync, watch } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Release } from '../../release/releases.ts';
import pMap from 'p-map';
import { listFolder, readJson, unlessMissing, writeJson } from '../../system/files.ts';
import type { Instance } from '../provider.ts';
import type { LocalInstance, LocalPlatform } from './driver.ts';

export interface PowerRequest {
  readonly id: string;
  readonly action: 'power-off' | 'power-on' | 'reboot';
}

/** What the platform's daemon last did with an instance. It stays until the host and its disk are gone. */
export interface InstanceStatus extends Pick<Instance, 'state' | 'message'> {
  readonly instance: LocalInstance;
  /** The last power request that has been carried out. */
  readonly request?: string;
}

/** A release that the cluster wants on its hosts. */
export interface ReleaseOrder {
  readonly release: Release;
  readonly id: string;
}

/** The last order that the daemon has dealt with, and why it could not be filled, if so. */
export interface ReleaseDelivery {
  readonly id: string;
  readonly problem?: string;
}

/** A folder with one JSON file for each name. */
export class Records<T> {
  readonly #dir: string;

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Every pass over a Machine reads one of these small files, which costs ten times as much through the thread pool. */
  get(name: string): Promise<T | undefined> {
    return unlessMissing(new Promise<T>((resolve) => resolve(JSON.parse(readFileSync(this.#file(name), 'utf8')) as T)));
  }

  set(name: string, value: T): Promise<void> {
    return writeJson(this.#file(name), value);
  }

  delete(name: string): Promise<void> {
    return rm(this.#file(name), { force: true });
  }

  async names(): Promise<string[]> {
    return (await listFolder(this.#dir)).flatMap((file) => nameOf(file) ?? []);
  }

  async all(): Promise<T[]> {
    const records = await pMap(await this.names(), (name) => this.get(name), { concurrency: 16 });
    return records.filter((record) => record !== undefined);
  }

  watch(listener: (name: string) => void, signal: AbortSignal): void {
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    watch(this.#dir, { signal }, (_event, file) => {
      const name = nameOf(file ?? '');
      if (name !== undefined) listener(name);
    });
  }

  #file(name: string): string {
    return join(this.#dir, `${encodeURIComponent(name)}.json`);
  }
}

function nameOf(file: string): string | undefined {
  return file.endsWith('.json') ? decodeURIComponent(file.slice(0, -'.json'.length)) : undefined;
}

/** The local platform's API is a folder, so it works from any network namespace and survives any crash. Each part has one writer. */
export class PlatformStore {
  readonly dir: string;
  /** Written by the control plane: its scheduled backups, which thus outlast the masters. */
  readonly backups: string;
  /** Written by the provider. */
  readonly instances: Records<LocalInstance>;
  /** Written by the provider: the machines that have used up each counted fault. */
  readonly faults: Records<string[]>;
  /** Written by `slipway fault`. */
  readonly power: Records<PowerRequest>;
  /** Written by the daemon. */
  readonly status: Records<InstanceStatus>;
  /** Written by the operators. */
  readonly releaseOrders: Records<ReleaseOrder>;
  /** Written by the daemon. */
  readonly releaseDeliveries: Records<ReleaseDelivery>;
  /** The release folders of updates, which every host sees. */
  readonly shelf: string;

  constructor(dir: string) {
    this.dir = dir;
    this.backups = join(dir, 'backups');
    this.instances = new Records(join(dir, 'instances'));
    this.faults = new Records(join(dir, 'faults'));
    this.power = new Records(join(dir, 'power'));
    this.status = new Records(join(dir, 'status'));
    this.releaseOrders = new Records(join(dir, 'release-orders'));
    this.releaseDeliveries = new Records(join(dir, 'release-deliveries'));
    this.shelf = join(dir, 'releases');
  }

  /** The version that an update has moved new machines to, if one has. Written by the operators. */
  updatedVersion(): Promise<string | undefined> {
    return readJson(join(this.dir, 'version.json'));
  }

  saveUpdatedVersion(version: string): Promise<void> {
    return writeJson(join(this.dir, 'version.json'), version);
  }

  async settings(): Promise<LocalPlatform> {
    const settings = await readJson<LocalPlatform>(join(this.dir, 'platform.json'));
    if (!settings) throw new Error(`${this.dir} holds no local platform`);
    return settings;
  }

  saveSettings(settings: LocalPlatform): Promise<void> {
    return writeJson(join(this.dir, 'platform.json'), settings);
  }
}
