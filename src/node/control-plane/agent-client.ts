// What a master's agent answers on its own port, which works while etcd and the API do not.
import type { ClusterKeys } from '../../pki/cluster-keys.ts';
import { SECOND } from '../../system/duration.ts';
import { httpsUrl } from '../../system/urls.ts';
import { MasterPort } from '../control-plane-config.ts';
import type { ServiceFailure } from '../supervisor.ts';
import { callJson, type Identity } from './call.ts';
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
const SERVER_NAME = 'kubernetes.default.svc';
/** The agent may itself wait three seconds, twice. */
const TIMEOUT = 8 * SECOND;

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

  #get<T>(host: string, path: string): Promise<T> {
    const url = `${httpsUrl(host, MasterPort.agent)}/${path}`;
    return callJson(url, this.#identity, { timeoutMs: TIMEOUT, signal: this.#signal });
  }
}
