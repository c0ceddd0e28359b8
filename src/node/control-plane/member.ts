import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { hasClusterKeys, writeClusterKeys } from '../../pki/cluster-keys.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { readText, writePrivate } from '../../system/files.ts';
import { pause } from '../../system/waiting.ts';
import type { ApiRelay } from '../agent/api-relay.ts';
import { HostPath } from '../agent/layout.ts';
import { waitFor } from '../agent/wait.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import type { JoinConfig } from '../join-config.ts';
import { AgentClient } from './agent-client.ts';
import { askAny } from './call.ts';
import { issueCredentials, operatorConnection, pkiDir } from './credentials.ts';
import { EtcdClient, type Peer, peerUrl } from './etcd-client.ts';
import type { Flags } from './flags.ts';

/**
 * Marks a host that belongs to an etcd cluster, and says whether it has ever voted.
 * With its data lost it waits to rejoin, and never founds an empty one.
 */
const BELONGS = 'etcd-member';

/** A real host's place among the masters. The one that the installer gave the keys founds etcd, and the others join it. */
export class Member {
  readonly name: string;
  readonly config: ControlPlaneConfig;
  readonly relay: ApiRelay;
  readonly #ca: string;
  #isPrepared = false;
  #obstacle = 'this host has not joined as a node yet';

  constructor({ nodeName, ca }: JoinConfig, config: ControlPlaneConfig, relay: ApiRelay) {
    this.name = nodeName;
    this.config = config;
    this.relay = relay;
    this.#ca = ca;
  }

  /** Gets the cluster's keys unless this host has them, and issues its certificates. */
  async prepare(signal: AbortSignal): Promise<void> {
    while (!hasClusterKeys(pkiDir(this.config.dataDir))) {
      signal.throwIfAborted();
      const pem = await readText(HostPath.clientPem);
      if (pem) await this.#fetchKeys(pem, signal);
      else await pause(50, signal);
    }
    await issueCredentials(this.config, this);
    this.#isPrepared = true;
  }

  async #fetchKeys(pem: string, signal: AbortSignal): Promise<void> {
    const agents = new AgentClient({ ca: this.#ca, cert: pem, key: pem }, signal);
    try {
      const keys = await askAny(await this.relay.masters(), (host) => agents.keys(host));
      await this.#mark('joining');
      await writeClusterKeys(pkiDir(this.config.dataDir), keys);
    } catch (error) {
      this.#obstacle = messageOf(error);
      await pause(SECOND, signal);
    }
  }

  prepared(signal: AbortSignal): Promise<void> {
    const check = (): boolean => {
      if (!this.#isPrepared) throw new Error(this.#obstacle);
      return true;
    };
    return waitFor("the cluster's keys", check, signal);
  }

  async etcd(signal: AbortSignal): Promise<EtcdClient> {
    return new EtcdClient((await operatorConnection(this.config.dataDir)).master?.etcd ?? {}, signal);
  }

  awaitsMembership(): boolean {
    return this.#has(BELONGS) && !this.#hasData();
  }

  /** Waits until etcd may start, and gives what it must be told on its very first start. */
  async firstStartFlags(signal: AbortSignal): Promise<Flags> {
    if (this.#hasData() && !(await this.#dropIfEvicted(signal))) return {};
    // The token sets this cluster apart from any earlier one on the same addresses.
    if (!this.#has(BELONGS)) return { 'initial-cluster-token': randomUUID() };
    const etcd = await this.etcd(signal);
    let peers: Peer[] = [];
    const admittedBy = async (host: string): Promise<Peer[]> => {
      const known = await etcd.peers(host);
      if (known.some((peer) => this.#isSelf(peer) && peer.name === '')) return known;
      throw new Error(`${host} has not been told of it`);
    };
    const isAdmitted = async (): Promise<boolean> => {
      await pause(SECOND / 4, signal);
      peers = await askAny(await this.relay.masters(), admittedBy);
      return true;
    };
    await waitFor('the etcd operator to add this host, which has no etcd data, as a learner', isAdmitted, signal);
    const entries = peers.map(({ name, address }) => `${name || this.name}=${peerUrl(address)}`);
    return { 'initial-cluster': entries.join(), 'initial-cluster-state': 'existing' };
  }

  /** A learner that went quiet may have been removed to make way for another. Its data is only a copy. */
  async #dropIfEvicted(signal: AbortSignal): Promise<boolean> {
    if ((await readText(join(this.config.dataDir, BELONGS))) !== 'joining') return false;
    const etcd = await this.etcd(signal);
    const peers = await askAny(await this.relay.masters(), (host) => etcd.peers(host)).catch(() => undefined);
    if (!peers || peers.some((peer) => this.#isSelf(peer))) return false;
    await rm(join(this.config.dataDir, 'etcd'), { recursive: true });
    return true;
  }

  /** A learner serves no client, so the API server waits for this. */
  async voting(signal: AbortSignal): Promise<void> {
    await this.prepared(signal);
    const etcd = await this.etcd(signal);
    const votes = async (): Promise<boolean> => {
      if (!this.#hasData()) return false;
      if ((await etcd.peers(this.config.address)).some((peer) => this.#isSelf(peer) && !peer.learner)) return true;
      await pause(SECOND / 4, signal);
      return false;
    };
    await waitFor("this host's etcd to be a voting member", votes, signal);
    await this.#mark('voter');
  }

  #isSelf({ address }: Peer): boolean {
    return address === this.config.address;
  }

  #hasData(): boolean {
    return this.#has('etcd/member/wal');
  }

  #has(file: string): boolean {
    return existsSync(join(this.config.dataDir, file));
  }

  #mark(stage: 'joining' | 'voter'): Promise<void> {
    return writePrivate(join(this.config.dataDir, BELONGS), stage);
  }
}
