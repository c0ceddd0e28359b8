import { isTrue } from '../../api/conditions.ts';
import type { Part } from '../../api/node-updates.ts';
import { Nodes } from '../../api/resources.ts';
import { Cache } from '../../kube/cache.ts';
import { Client } from '../../kube/client.ts';
import { runController } from '../../kube/controller.ts';
import { sameJson } from '../../kube/write-status.ts';
import { CONTROL_PLANE_PROGRAMS } from '../../release/programs.ts';
import { compareVersions, REVISION } from '../../release/releases.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { readText } from '../../system/files.ts';
import { httpsUrl } from '../../system/urls.ts';
import { pause, scoped } from '../../system/waiting.ts';
import type { AgentConfig } from '../agent/config.ts';
import { importArchive } from '../agent/image-loader.ts';
import { servicesWork } from '../agent/kube-proxy.ts';
import { HostPath } from '../agent/layout.ts';
import { waitFor } from '../agent/wait.ts';
import { backUpHere } from '../control-plane/backup/schedule.ts';
import type { Service, SupervisorOptions } from '../supervisor.ts';
import { TRIAL_STARTS } from './agent-code.ts';
import { fetchRelease } from './fetch-release.ts';
import { updateFollower } from './follower.ts';
import type { HostConfig, UpdatableHost } from './host.ts';
import { HostReleases } from './host-releases.ts';
import type { Ignition } from './ignition.ts';
import { ManagedFiles } from './managed-files.ts';
import { type ReleaseState, WITH_KUBELET } from './release-state.ts';
import { START_DEADLINE } from './restart.ts';
import { changeUnits, unitRefusal } from './units.ts';

const KUBELET_HEALTH = 'http://127.0.0.1:10248/healthz';
/** Nothing announces a renewed certificate. */
const RESYNC = 15 * SECOND;

/** The updates of a host that the agent runs. */
export class RealHost implements UpdatableHost {
  readonly #config: AgentConfig;
  readonly #releases: HostReleases;
  readonly #supervisor: SupervisorOptions;
  readonly #signal: AbortSignal;
  readonly #files = new ManagedFiles('/', HostPath.machineConfig);
  #client: Client | undefined;

  private constructor(config: AgentConfig, releases: HostReleases, supervisor: SupervisorOptions, signal: AbortSignal) {
    this.#config = config;
    this.#releases = releases;
    this.#supervisor = supervisor;
    this.#signal = signal;
  }

  static async open(config: AgentConfig, supervisor: SupervisorOptions, signal: AbortSignal): Promise<RealHost> {
    const { join, controlPlane } = config;
    const releases = await HostReleases.open({
      shelf: HostPath.releases,
      stateFile: HostPath.releaseState,
      version: join.release,
      binDir: controlPlane?.binDir ?? HostPath.bin,
      programs: [...(controlPlane ? ['etcd', ...CONTROL_PLANE_PROGRAMS] : []), ...WITH_KUBELET],
      api: controlPlane && { server: httpsUrl(controlPlane.address, controlPlane.apiPort), ca: join.ca },
      backUp: controlPlane && (() => backUpHere(controlPlane, join.nodeName, signal)),
      // A release's images are the console's, which runs on masters.
      importImage: controlPlane && ((archive) => importArchive(archive, signal)),
      fetch: config.cloud && ((release, verify) => fetchRelease(config, release, verify, signal)),
      supervisor,
      signal,
    });
    const host = new RealHost(config, releases, supervisor, signal);
    // A change that was cut short is undone, so that the host starts on what is known to work.
    await host.#files
      .write(await host.#files.settled())
      .catch((error: unknown) => supervisor.log.error(messageOf(error)));
    return host;
  }

  follow(services: readonly Service[]): Service[] {
    return this.#releases.follow(services);
  }

  /** Follows its Node with the kubelet's credentials, until the signal aborts. */
  async run(): Promise<void> {
    const { server, ca, nodeName } = this.#config.join;
    while (!this.#signal.aborted) {
      const pem = await readText(HostPath.clientPem);
      await scoped(this.#signal, undefined, async (signal) => {
        if (!pem) return pause(100, signal);
        const client = new Client({ server, ca, cert: pem, key: pem }, { signal });
        const environment = { client, cache: new Cache(client, signal), log: this.#supervisor.log, signal };
        this.#client = client;
        runController(updateFollower(nodeName, this), environment);
        while (!signal.aborted && pem === (await readText(HostPath.clientPem))) await pause(RESYNC, signal);
      });
    }
  }

  parts(): Map<Part, string> {
    return this.#releases.parts(this.#config.controlPlane !== undefined);
  }

  verify(offer: string): Promise<void> {
    return this.#releases.verify(offer);
  }

  take(part: Part, version: string): Promise<void> {
    if (part !== 'slipway') return this.#releases.take(part, version);
    return Number(version) > REVISION ? this.#tryRevision(version) : this.#proveRevision(version);
  }

  /** The earlier agent's half: it makes way for the later one, or learns that this has failed. */
  async #tryRevision(revision: string): Promise<void> {
    const release = await this.#releases.find('slipway', revision);
    const { moved, trial } = this.#releases.state;
    if (trial?.release.image !== release.image || trial.starts < TRIAL_STARTS)
      return this.#startAgain({ release, from: REVISION, starts: 0 });
    await this.#releases.save({ moved });
    const why = trial.failure ?? 'its agent does not stay up';
    throw new Error(`${release.image} did not work, so the host went back to revision ${REVISION}: ${why}`);
  }

  /** The later agent's half: it has reached the cluster, and stays if its operators run too. */
  async #proveRevision(revision: string): Promise<void> {
    await this.#releases.take('slipway', revision).catch((error: Error) => {
      const { trial } = this.#releases.state;
      if (!trial || this.#signal.aborted) throw error;
      return this.#startAgain({ ...trial, starts: TRIAL_STARTS, failure: messageOf(error.cause ?? error) });
    });
  }

  /** What the agent supervises keeps running, and whatever started the agent starts the next one. */
  async #startAgain(trial: ReleaseState['trial']): Promise<never> {
    await this.#releases.save({ ...this.#releases.state, trial });
    this.#supervisor.log.info('ending, to start again from another release');
    process.exit(0);
  }

  refusal({ units }: HostConfig): string | undefined {
    return unitRefusal(units);
  }

  async has({ version, ...ignition }: HostConfig): Promise<boolean> {
    return !this.#isBehind(version) && sameJson(await this.#files.settled(), ignition);
  }

  async apply({ version, ...ignition }: HostConfig): Promise<void> {
    const before = await this.#files.settled();
    const release = this.#isBehind(version) ? await this.#releases.find('kubelet', version) : undefined;
    const undo = (): Promise<void> => this.#configure(ignition, before);
    await this.#configure(before, ignition).catch(async (cause: unknown) => {
      await undo();
      throw new Error(`the host went back to the files that it had: ${messageOf(cause)}`, { cause });
    });
    // Any of them may read one of the files. Running containers outlive them all.
    const services = [...(sameJson(before, ignition) ? [] : ['containerd']), ...WITH_KUBELET];
    await this.#releases.move('kubelet', release, services, (signal, runs) => this.#nodeWorks(runs, signal), undo);
    await this.#files.settle(ignition);
  }

  #isBehind(version: string): boolean {
    return compareVersions(this.#releases.versionOf('kubelet'), version) < 0;
  }

  #configure(from: Ignition, to: Ignition): Promise<void> {
    return changeUnits(from.units, to.units, () => this.#files.write(to), this.#signal);
  }

  /** The new kubelet answers, has told the cluster that it is Ready, and Services work again. */
  async #nodeWorks(version: string, signal: AbortSignal): Promise<void> {
    const check = async (): Promise<boolean> => {
      if (!(await fetch(KUBELET_HEALTH, { signal })).ok) throw new Error('the kubelet is not healthy');
      const { spec, status } = (await this.#client?.get(Nodes, { name: this.#config.join.nodeName })) ?? {};
      const isReady = status?.nodeInfo?.kubeletVersion === `v${version}` && isTrue(status.conditions, 'Ready');
      return isReady && (await servicesWork(spec?.podCIDRs ?? [], signal));
    };
    await waitFor(`the Node to be Ready on ${version}, with working Services`, check, signal, {
      patience: START_DEADLINE - RESYNC,
    });
  }
}
