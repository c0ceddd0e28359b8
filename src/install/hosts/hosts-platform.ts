// Platform `none`: the installer is the only one that can reach the hosts, so it puts the agent on each.
import pMap from 'p-map';
import { MAX_FAIL_PERCENTAGE } from '../../api/node-updates.ts';
import { MachineConfigPools, Machines, Nodes } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import { newToken } from '../../operators/machine-api/join-tokens.ts';
import { ensureClusterKeys } from '../../pki/cluster-keys.ts';
import { withBundle } from '../../providers/ssh/bundle.ts';
import { installOnHost } from '../../providers/ssh/scripts.ts';
import { obtainBinaries } from '../../release/binaries.ts';
import { findRelease } from '../../release/releases.ts';
import { MINUTE, SECOND } from '../../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { aborted, pause } from '../../system/waiting.ts';
import { adminAccess } from '../admin-access.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { forgetMachine } from '../forget-machine.ts';
import type { ClusterHosts } from '../inventory/cluster-hosts.ts';
import type { Platform } from '../platform.ts';
import type { Run } from '../run.ts';
import { type CheckedHost, PARALLEL } from './check-hosts.ts';
import { firstToken, withFoundingFiles } from './founding.ts';
import { inquiring } from './inquire.ts';
import { agentConfig, applyMachine, currentRelease, grantToken, machineName } from './join.ts';

const TIMEOUT = 40 * MINUTE;

export class HostsPlatform implements Platform {
  readonly timeout = TIMEOUT;
  readonly #dir: ClusterDirectory;
  readonly #record: ClusterRecord;
  readonly #hosts: readonly CheckedHost[];
  readonly #rollouts: ClusterHosts['upgrade'];
  readonly #run: Run;
  /** The hosts that this run is waiting for. */
  readonly #starting = new Set<CheckedHost>();
  readonly #restore: string | undefined;
  #founder: CheckedHost | undefined;
  /** The hosts that are installed while the first master starts. Their agents wait until their tokens are granted. */
  readonly #early = new Map<CheckedHost, { token: string; installing: Promise<void> }>();
  readonly #earlyWork = new AbortController();

  /** `restore` is a folder with what a fresh first master needs in order to start from a backup. */
  constructor(
    dir: ClusterDirectory,
    record: ClusterRecord,
    hosts: readonly CheckedHost[],
    rollouts: ClusterHosts['upgrade'],
    run: Run,
    restore?: string,
  ) {
    this.#restore = restore;
    this.#dir = dir;
    this.#record = record;
    this.#hosts = hosts;
    this.#rollouts = rollouts;
    this.#run = run;
  }

  async launch(binDir: string): ReturnType<Platform['launch']> {
    const [dir, record] = [this.#dir, this.#record];
    if (Object.keys(record.applied).length === 0 || this.#restore) {
      await ensureClusterKeys(pkiDir(dir.controlPlane));
      this.#founder = this.#hosts.find(({ role }) => role === 'master');
    }
    const founder = this.#founder;
    if (founder && !founder.installed) {
      const what = { token: await firstToken(dir), release: record.release, binDir };
      await withFoundingFiles(dir, this.#restore, (extra) =>
        this.#install(founder, { ...what, extra }, this.#run.signal),
      );
      if (!this.#restore) this.#installEarly(binDir);
    }
    if (this.#founder) this.#starting.add(this.#founder);
    return { connection: await adminAccess(dir, record) };
  }

  async admit(client: Client, signal: AbortSignal): Promise<void> {
    void aborted(signal).then(() => this.#earlyWork.abort(signal.reason));
    const release = await currentRelease(client, this.#record);
    const named = release === this.#record.release ? this.#record.binDir : undefined;
    const { dir: binDir } = await obtainBinaries(findRelease(release), {
      binDir: named,
      realNodes: true,
      log: this.#run.log,
      signal,
    });
    const admitOne = async (host: CheckedHost): Promise<void> => {
      const isNew = !(await this.#keepsMachine(client, host, signal));
      const { status } = await applyMachine(client, this.#record, host);
      if (status?.nodeRef) return;
      if (host === this.#founder) return grantToken(client, host, await firstToken(this.#dir));
      const { token = newToken(), installing } = this.#early.get(host) ?? {};
      await grantToken(client, host, token);
      await (installing ?? this.#install(host, { token, release, binDir, again: isNew && host.installed }, signal));
      this.#starting.add(host);
    };
    await pMap(this.#hosts, admitOne, { ...PARALLEL, stopOnError: false }).catch((cause: unknown) => {
      throw new SlipwayError('HostInstallFailed', messageOf(cause), {
        exit: Exit.infrastructure,
        remedy: 'Mend that, and run the command again.',
        cause,
      });
    });
  }

  /** These settings of the inventory go onto Nodes and pools, which exist only now. */
  async finish(client: Client): Promise<void> {
    for (const [name, { serial, maxFailPercentage }] of Object.entries(this.#rollouts)) {
      const annotations = { [MAX_FAIL_PERCENTAGE]: maxFailPercentage?.value.toString() };
      await client.patch(
        MachineConfigPools,
        { name },
        { metadata: { annotations }, spec: { maxUnavailable: serial?.value } },
      );
    }
    const explicit = this.#hosts.filter(({ schedulable }) => schedulable !== undefined);
    await pMap(
      explicit,
      ({ nodeName: name, schedulable }) => client.patch(Nodes, { name }, { spec: { unschedulable: !schedulable } }),
      PARALLEL,
    );
  }

  watch<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return inquiring(this.#starting, signal, work).finally(() => this.#earlyWork.abort());
  }

  /** As many as are worked on at once. A failure is told when the host's turn to be admitted comes. */
  #installEarly(binDir: string): void {
    const { signal } = this.#earlyWork;
    const fresh = this.#hosts.filter((host) => host !== this.#founder && !host.installed);
    for (const host of fresh.slice(0, PARALLEL.concurrency)) {
      const token = newToken();
      const installing = this.#install(host, { token, release: this.#record.release, binDir }, signal);
      installing.catch(() => undefined);
      this.#early.set(host, { token, installing });
    }
  }

  /** A host that has been wiped since it joined cannot prove that it is its old Node, so that Machine makes way. */
  async #keepsMachine(client: Client, host: CheckedHost, signal: AbortSignal): Promise<boolean> {
    const machine = await client.get(Machines, machineName(host));
    if (!machine) return false;
    const wiped = !host.installed && host !== this.#founder && machine.status?.nodeRef !== undefined;
    if (!wiped && !machine.metadata.deletionTimestamp) return true;
    this.#run.log.info(`Waiting for the old Machine of ${host.nodeName} to be removed`);
    // The quorum hook would wait for a replacement, which this very host is. Its etcd member is renewed when it joins.
    if (wiped && host.role === 'master') await forgetMachine(client, machine);
    else await client.delete(Machines, machine.metadata);
    while (await client.get(Machines, machineName(host))) {
      signal.throwIfAborted();
      await pause(SECOND, signal);
    }
    return false;
  }

  async #install(
    host: CheckedHost,
    what: { token: string; release: string; binDir: string; extra?: Map<string, string>; again?: boolean },
    signal: AbortSignal,
  ): Promise<void> {
    const { binDir, extra, again = false } = what;
    this.#run.log.info(`Installing ${host.role} ${host.nodeName} (${host.address})`);
    const bundle = {
      clusterID: this.#record.clusterID,
      config: await agentConfig(this.#dir, this.#record, host, what),
      binDir,
      extra,
    };
    await withBundle(bundle, this.#dir.scratch, (archive) => installOnHost(host.ssh, archive, again, signal)).catch(
      (cause: unknown) => {
        throw new SlipwayError('HostInstallFailed', `installing on ${host.nodeName} failed: ${messageOf(cause)}`, {
          exit: Exit.infrastructure,
          cause,
        });
      },
    );
  }
}
