// What a master's agent answers on its own port, which works while etcd and the API do not.
import { createWriteStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { ClusterKeys } from '../../pki/cluster-keys.ts';
import { nameOf, type Release } from '../../release/releases.ts';
import { HOUR, SECOND } from '../../system/duration.ts';
import { httpsUrl } from '../../system/urls.ts';
import { MasterPort } from '../control-plane-config.ts';
import type { ServiceFailure } from '../supervisor.ts';
import { SNAPSHOT_TIMEOUT } from './backup/snapshot.ts';
import { callJson, exchange, type Identity } from './call.ts';
import type { Peer } from './etcd-client.ts';

export interface MasterStatus {
  readonly node: string;
  /** It has no etcd data, and waits to be made a member. */
  readonly awaitsMembership: boolean;
  /** The members that its etcd knows, each with the reason if this host cannot reach it. Empty while its etcd is down. */
  readonly members: readonly (Peer & { readonly error?: string })[];
  readonly failures: readonly ServiceFailure[];
}

/** Only masters are issued this name, while any node has a certificate for its own address. */
export const SERVER_NAME = 'kubernetes.default.svc';
/** The agent may itself wait three seconds, twice. */
const TIMEOUT = 8 * SECOND;
const RELEASE_TIMEOUT = HOUR;

function releaseUrl(host: string, release: Release): string {
  return `${httpsUrl(host, MasterPort.agent)}/release?name=${encodeURIComponent(nameOf(release))}`;
}

export class AgentClient {
  readonly #identity: Identity;
  readonly #signal: AbortSignal;

  constructor(identity: Identity, signal: AbortSignal) {
    this.#identity = { ...identity, servername: SERVER_NAME };
    this.#signal = signal;
  }

  /** For administrators. */
  status(host: string): Promise<MasterStatus> {
    return this.#get(host, 'status');
  }

  /** For the node of a master Machine. */
  keys(host: string): Promise<ClusterKeys> {
    return this.#get(host, 'keys');
  }

  /** For a node whose certificate has expired: a new one for the same key. */
  async renewal(host: string): Promise<string> {
    return (await this.#get<{ cert: string }>(host, 'renewal')).cert;
  }

  /** For administrators. */
  saveSnapshot(host: string, file: string): Promise<void> {
    const options = { timeoutMs: SNAPSHOT_TIMEOUT, signal: this.#signal };
    return exchange(`${httpsUrl(host, MasterPort.agent)}/snapshot`, this.#identity, options, (answer) =>
      pipeline(answer, createWriteStream(file, { mode: 0o600 })),
    );
  }

  /** For administrators. */
  async bringRelease(host: string, release: Release, archive: Readable): Promise<void> {
    const options = { body: archive, timeoutMs: RELEASE_TIMEOUT, signal: this.#signal };
    await callJson(releaseUrl(host, release), this.#identity, options);
  }

  /** For nodes. */
  fetchRelease(
    host: string,
    release: Release,
    forMaster: boolean,
    read: (archive: AsyncIterable<Uint8Array>) => Promise<void>,
  ): Promise<void> {
    const options = { timeoutMs: RELEASE_TIMEOUT, signal: this.#signal };
    return exchange(`${releaseUrl(host, release)}&master=${forMaster}`, this.#identity, options, read);
  }

  #get<T>(host: string, path: string): Promise<T> {
    const url = `${httpsUrl(host, MasterPort.agent)}/${path}`;
    return callJson(url, this.#identity, { timeoutMs: TIMEOUT, signal: this.#signal });
  }
}
