import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { LocalPlatform } from '../providers/local/driver.ts';
import { PlatformStore } from '../providers/local/store.ts';
import { hasCode, SlipwayError } from '../system/errors.ts';
import { readJson, writeJson } from '../system/files.ts';
import { fullDisk } from '../system/full-disk.ts';
import { tryLock } from '../system/lock.ts';
import { shellWord } from '../system/text.ts';
import type { Host } from './hosts/host.ts';
import type { ClusterPlan } from './plan.ts';

export const FORMAT_VERSION = 1;
export const REHEARSAL = 'rehearsal';

/** What a cluster directory remembers: `state/cluster.json`. */
export interface ClusterRecord {
  readonly formatVersion: number;
  readonly clusterID: string;
  readonly infraID: string;
  readonly release: string;
  readonly plan: ClusterPlan;
  readonly ports: LocalPlatform['ports'];
  /** On platform `none`, every host that the cluster has been put on. */
  readonly hosts?: readonly Host[];
  /** On a cloud, the address that leads to the masters' VIP, once it has one. */
  readonly apiHost?: string;
  readonly rehearsal: boolean;
  /** `planned` until a process may have started; a `destroying` cluster can only be destroyed. */
  readonly phase: 'planned' | 'launched' | 'destroying';
  /** The directory of binaries that the user named, if any. */
  readonly binDir?: string;
  /** By file, the digest of each manifest as it was generated, and as it was last applied. */
  readonly generated: Readonly<Record<string, string>>;
  readonly applied: Readonly<Record<string, string>>;
}

/** Whether the cluster runs on this machine. */
export function isLocal({ hosts, plan }: ClusterRecord): boolean {
  return !hosts && plan.cloud === undefined;
}

/** Where everything of one cluster lies. */
export class ClusterDirectory {
  readonly path: string;
  readonly kubeconfig: string;
  readonly password: string;
  readonly metadata: string;
  readonly installLog: string;
  /** Those that the user took. They outlast the cluster. */
  readonly backups: string;
  readonly state: string;
  readonly recordFile: string;
  readonly logs: string;
  readonly disks: string;
  readonly scratch: string;
  /** How hosts that are not local reach image registries. It holds secrets. */
  readonly registries: string;
  /** What `destroy` needs of the config's credentials. */
  readonly cloudSecrets: string;
  /** What the installer and a cloud's first master know each other by. */
  readonly founding: string;
  /** Holds the cluster's keys and, under simulated nodes, the rest of the control plane, which belongs to no machine. */
  readonly controlPlane: string;
  readonly platform: PlatformStore;

  constructor(path: string) {
    this.path = resolve(path);
    this.kubeconfig = join(this.path, 'auth', 'kubeconfig');
    this.password = join(this.path, 'auth', 'kubeadmin-password');
    this.metadata = join(this.path, 'metadata.json');
    this.installLog = join(this.path, '.openshift_install.log');
    this.backups = join(this.path, 'backups');
    this.state = join(this.path, 'state');
    this.recordFile = join(this.state, 'cluster.json');
    this.logs = join(this.state, 'logs');
    this.scratch = join(this.state, 'scratch');
    this.registries = join(this.state, 'registries.json');
    this.cloudSecrets = join(this.state, 'cloud-secrets.json');
    this.founding = join(this.state, 'founding');
    this.disks = join(this.state, 'disks');
    this.controlPlane = join(this.state, 'control-plane');
    this.platform = new PlatformStore(join(this.state, 'platform'));
  }

  /** The directory that holds a cluster: this one, or else its rehearsal. If neither does, it is this one. */
  static existingOrNew(path: string): ClusterDirectory {
    const [own, rehearsal] = [new ClusterDirectory(path), new ClusterDirectory(join(path, REHEARSAL))];
    return !existsSync(own.recordFile) && existsSync(rehearsal.recordFile) ? rehearsal : own;
  }

  static existing(path: string): ClusterDirectory {
    const found = ClusterDirectory.existingOrNew(path);
    if (existsSync(found.recordFile)) return found;
    throw new SlipwayError('NoCluster', `${resolve(path)} holds no cluster that Slipway made`);
  }

  /** Names the directory itself, so that a move keeps its processes and a copy never touches them. */
  identity(): string {
    const { dev, ino } = statSync(this.path, { bigint: true });
    return `${dev}-${ino}`;
  }

  /** The mark on this cluster's processes. */
  owner({ clusterID }: Pick<ClusterRecord, 'clusterID'>): string {
    return `${clusterID}-${this.identity()}`;
  }

  async read(): Promise<ClusterRecord | undefined> {
    const record = await readJson<ClusterRecord>(this.recordFile).catch((cause: unknown) => {
      if (cause instanceof SyntaxError)
        throw new SlipwayError('DamagedDirectory', `${this.recordFile} is damaged: ${cause.message}`);
      throw cause;
    });
    if (record === undefined || record.formatVersion === FORMAT_VERSION) return record;
    throw new SlipwayError(
      'UnknownFormat',
      `${this.path} has format version ${record.formatVersion}, and this Slipway reads version ${FORMAT_VERSION}`,
      {
        remedy: 'Use the Slipway that made it, or a later one.',
      },
    );
  }

  /** The record of a cluster that has been started, and has not been destroyed. */
  async launched(): Promise<ClusterRecord> {
    const record = await this.read();
    if (record?.phase === 'launched') return record;
    const [what, command] =
      record?.phase === 'destroying' ? ['is partly destroyed', 'destroy'] : ['has not been created', 'create'];
    throw new SlipwayError('NoCluster', `the cluster in ${this.path} ${what}`, {
      remedy: `Run: ${this.command(`${command} cluster`)}`,
    });
  }

  async save(record: ClusterRecord): Promise<ClusterRecord> {
    await writeJson(this.recordFile, record);
    return record;
  }

  /** Runs `work` as the only command that is changing this directory. */
  async exclusively<T>(work: () => Promise<T>): Promise<T> {
    const unlock = await tryLock(`directory/${this.identity()}`);
    if (!unlock)
      throw new SlipwayError('Busy', `another slipway command is working on ${this.path}`, {
        remedy: 'Wait for it to end, or stop it.',
      });
    try {
      return await work();
    } catch (error) {
      throw (hasCode(error, 'ENOSPC') && (await fullDisk(this.path))) || error;
    } finally {
      unlock();
    }
  }

  /** A command for this cluster, fit to paste into a shell. */
  command(words: string): string {
    return `slipway ${words} --dir ${shellWord(this.path)}`;
  }
}
