import { basename, join } from 'node:path';
import pRetry from 'p-retry';
import { CONTROL_PLANE_PARTS, type Part } from '../../api/node-updates.ts';
import { Client } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { untilAnswering } from '../../kube/ready.ts';
import { sha256Of } from '../../release/cache.ts';
import { InRelease, releaseFolder, releasesOn, verifyRelease } from '../../release/folder.ts';
import { compareVersions, nameOf, parseRelease, REVISION, type Release } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { writeJson } from '../../system/files.ts';
import { entryFile } from '../../system/self.ts';
import { pause, scoped } from '../../system/waiting.ts';
import type { Service, SupervisorOptions } from '../supervisor.ts';
import { type Movable, type ReleaseState, readReleaseState, WITH_KUBELET } from './release-state.ts';
import { restart, START_DEADLINE } from './restart.ts';

export interface HostSetup {
  /** The folder in which release folders arrive. */
  readonly shelf: string;
  readonly stateFile: string;
  /** What the host was made with. */
  readonly version: string;
  readonly binDir: string;
  /** Those of a release's programs that this host runs. */
  readonly programs: readonly string[];
  /** Its own API server, if it runs the control plane. */
  readonly api?: Connection;
  /** Backs its etcd up, if it runs one, and gives the file. */
  readonly backUp?: () => Promise<string>;
  /** Given to a host that wants a release's images. */
  readonly importImage?: (archive: string) => Promise<void>;
  /** Given to a host that can get a release which it lacks, or has damaged. */
  readonly fetch?: <T>(release: Release, verify: () => Promise<T>) => Promise<T>;
  readonly supervisor: SupervisorOptions;
  readonly signal: AbortSignal;
}

/**
 * Which release each of a host's processes runs. A move is written down only once it works,
 * so a host that loses power in the middle of one comes back on what worked before.
 */
export class HostReleases {
  readonly #setup: HostSetup;
  readonly #verified = new Map<string, Promise<void>>();
  #state: ReleaseState;
  /** Where the next start of each part comes from, which runs ahead of the state during a move. */
  readonly #launching: ReleaseState['moved'];
  #turn: Promise<unknown> = Promise.resolve();

  private constructor(setup: HostSetup, state: ReleaseState) {
    this.#setup = setup;
    this.#state = state;
    this.#launching = { ...state.moved };
  }

  static async open(setup: HostSetup): Promise<HostReleases> {
    return new HostReleases(setup, await readReleaseState(setup.stateFile));
  }

  get state(): ReleaseState {
    return this.#state;
  }

  async save(state: ReleaseState): Promise<void> {
    await writeJson(this.#setup.stateFile, state);
    this.#state = state;
  }

  versionOf(part: Movable): string {
    const { moved, trial } = this.#state;
    if (part !== 'slipway') return moved[part]?.version ?? this.#setup.version;
    // Code that is on trial does not count yet.
    const own = trial?.release.revision === REVISION ? trial.from : REVISION;
    return String(Math.max(moved.slipway?.revision ?? 0, own));
  }

  parts(controlPlane: boolean): Map<Part, string> {
    const parts: Part[] = ['slipway', ...(controlPlane ? CONTROL_PLANE_PARTS : [])];
    return new Map(parts.map((part) => [part, this.versionOf(part)]));
  }

  /** Makes each service start from the release that its part has reached. */
  follow(services: readonly Service[]): Service[] {
    return services.map((service) => ({
      ...service,
      current: () => {
        const { slipway: code } = this.#launching;
        const name = basename(service.command);
        const part = WITH_KUBELET.includes(name) ? 'kubelet' : CONTROL_PLANE_PARTS.find((one) => one === name);
        const release = part && this.#launching[part];
        const entry = code && code.revision > REVISION ? this.#path(code, InRelease.entry) : entryFile();
        return {
          command: release ? this.#path(release, InRelease.programs, name) : service.command,
          args: service.args.map((arg) => (arg === entryFile() ? entry : arg)),
        };
      },
    }));
  }

  /** Each offer is checked afresh, though only once for all the simulated hosts that share this. */
  readonly verify = (offer: string): Promise<void> => {
    const { shelf, programs, importImage, fetch, signal } = this.#setup;
    const check = async (): Promise<void> => {
      const release = parseRelease(offer.split('@')[0]);
      if (!release) throw new Error(`${offer} does not name a release`);
      const verify = (): Promise<string[]> =>
        verifyRelease(shelf, release, { programs, images: importImage !== undefined }, signal);
      const images = await verify().catch((damage: unknown) => {
        if (!fetch) throw damage;
        return fetch(release, verify).catch((cause: unknown) => {
          throw new Error(`${messageOf(damage)}; and no master has it whole: ${messageOf(cause)}`, { cause });
        });
      });
      for (const archive of images) await importImage?.(archive);
    };
    const checking = this.#verified.get(offer) ?? check();
    this.#verified.set(offer, checking);
    checking.catch(() => this.#verified.delete(offer));
    return checking;
  };

  /** The release that has this version of the part, verified. */
  async find(part: Movable, version: string): Promise<Release> {
    const { shelf } = this.#setup;
    const release = (await releasesOn(shelf)).find(
      (one) => (part === 'slipway' ? String(one.revision) : one.version) === version,
    );
    if (!release) throw new Error(`no release in ${shelf} has ${part} ${version}`);
    const offered = [...this.#verified.keys()].findLast((offer) => offer.startsWith(`${nameOf(release)}@`));
    await this.verify(offered ?? nameOf(release));
    return release;
  }

  /** Restarts a part of the control plane, or the operators, on a later version. */
  readonly take = (part: Part, version: string): Promise<void> => {
    const taking = async (): Promise<void> => {
      if (compareVersions(this.versionOf(part), version) >= 0) return;
      const release = await this.find(part, version);
      if (part === 'etcd') await this.#backUp();
      const service = part === 'slipway' ? 'operator' : part;
      const restarts = this.#setup.api && (part !== 'etcd' || (await this.#bringsOtherEtcd(release)));
      const works = (signal: AbortSignal): Promise<void> =>
        part === 'etcd' ? this.#etcdServes(signal) : this.#apiIsReady(signal);
      await this.move(part, release, restarts ? [service] : [], works);
    };
    const turn = this.#turn.then(taking, taking);
    this.#turn = turn;
    return turn;
  };

  /** Restarts the services from `release`. If they do not work, it calls `undo` and restarts them as they were. */
  async move(
    part: Movable,
    release: Release | undefined,
    services: readonly string[],
    works: (signal: AbortSignal, version: string) => Promise<void>,
    undo?: () => Promise<void>,
  ): Promise<void> {
    const { supervisor, signal } = this.#setup;
    const [before, version] = [this.#launching[part], this.versionOf(part)];
    this.#launching[part] = release ?? before;
    try {
      await restart(services, (scope) => works(scope, release?.version ?? version), supervisor, signal);
    } catch (cause) {
      this.#launching[part] = before;
      this.#verified.clear();
      signal.throwIfAborted();
      await undo?.();
      const outcome = await restart(services, (scope) => works(scope, version), supervisor, signal).then(
        () => `it went back to ${part} ${version}`,
        (error: unknown) => `going back to ${part} ${version} failed (${messageOf(error)}). It had to`,
      );
      throw new Error(`${outcome}, since ${messageOf(cause)}`, { cause });
    }
    if (release) await this.save({ moved: { ...this.#state.moved, [part]: release } });
  }

  #path(release: Release, ...within: string[]): string {
    return join(releaseFolder(this.#setup.shelf, release), ...within);
  }

  /** etcd's turn comes before any of Kubernetes changes. A host that is just back may take a while to serve. */
  async #backUp(): Promise<void> {
    const { backUp, supervisor, signal } = this.#setup;
    if (!backUp) return;
    const onceServing = async (): Promise<string> => {
      await scoped(signal, START_DEADLINE, (deadline) => this.#apiIsReady(deadline));
      return pRetry(backUp, { retries: 5, signal });
    };
    const file = await onceServing().catch((cause: unknown) => {
      throw new Error(`etcd could not be backed up first: ${messageOf(cause)}`, { cause });
    });
    supervisor.log.info(`wrote the backup ${file}`);
  }

  /** Releases mostly share their etcd, and then it is left running. */
  async #bringsOtherEtcd(release: Release): Promise<boolean> {
    const { binDir, signal } = this.#setup;
    const running = this.#state.moved.etcd;
    const folders = [
      running ? this.#path(running, InRelease.programs) : binDir,
      this.#path(release, InRelease.programs),
    ];
    const [before, after] = await Promise.all(folders.map((folder) => sha256Of(join(folder, 'etcd'), signal)));
    return before !== after;
  }

  /**
   * The API server repeats its last word on etcd for up to three seconds. Taken at that, a member that is slow to
   * start would still be away when the next master stops its own, and the quorum would be lost.
   */
  async #etcdServes(signal: AbortSignal): Promise<void> {
    for (let seconds = 0; seconds < 4; seconds++) {
      await this.#apiIsReady(signal);
      await pause(SECOND, signal);
    }
    await this.#apiIsReady(signal);
  }

  async #apiIsReady(parent: AbortSignal): Promise<void> {
    const { api } = this.#setup;
    if (api) await scoped(parent, undefined, (signal) => untilAnswering(new Client(api, { signal }), signal));
  }
}
