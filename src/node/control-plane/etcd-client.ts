import { SECOND } from '../../system/duration.ts';
import { hostOf, httpsUrl } from '../../system/urls.ts';
import { MasterPort } from '../control-plane-config.ts';
import { callJson, type Identity } from './call.ts';

export interface Peer {
  /** Empty until the member has started for the first time. */
  readonly name: string;
  readonly address: string;
  readonly learner: boolean;
}

export interface EtcdMember extends Peer {
  /** A 64-bit number, as text. */
  readonly id: string;
}

export interface EtcdStatus {
  readonly id: string;
  /** The member that this one follows, if it knows of a leader. */
  readonly leader?: string;
  /** Its alarms, and the lack of a leader. */
  readonly errors: readonly string[];
}

interface WireMember {
  readonly ID: string;
  readonly name?: string;
  readonly peerURLs: readonly string[];
  readonly isLearner?: boolean;
}

/** etcd gives up on a change after seven seconds, and its own words are worth waiting for. */
const CHANGE_TIMEOUT = 10 * SECOND;

export function peerUrl(address: string): string {
  return httpsUrl(address, MasterPort.etcdPeer);
}

function peerOf({ name = '', peerURLs: [url = ''], isLearner = false }: WireMember): Peer {
  return { name, address: hostOf(url), learner: isLearner };
}

/** Talks to the etcd member at each given address, through etcd's JSON gateway. */
export class EtcdClient {
  readonly #identity: Identity;
  readonly #signal: AbortSignal;

  constructor(identity: Identity, signal: AbortSignal) {
    this.#identity = identity;
    this.#signal = signal;
  }

  /** The members as this one last knew them. Unlike all else, it is answered by a learner, and without a quorum. */
  async peers(at: string): Promise<Peer[]> {
    const members = await callJson<WireMember[]>(`${peerUrl(at)}/members`, this.#identity, { signal: this.#signal });
    return members.map(peerOf);
  }

  async status(at: string): Promise<EtcdStatus> {
    type Answer = { header: { member_id: string }; leader?: string; errors?: string[] };
    const { header, leader, errors = [] } = await this.#post<Answer>(at, 'maintenance/status', {});
    return { id: header.member_id, leader, errors };
  }

  async members(at: string): Promise<EtcdMember[]> {
    const { members } = await this.#post<{ members: WireMember[] }>(at, 'cluster/member/list', {});
    return members.map((member) => ({ ...peerOf(member), id: member.ID }));
  }

  async addLearner(at: string, address: string): Promise<void> {
    await this.#post(at, 'cluster/member/add', { peerURLs: [peerUrl(address)], isLearner: true }, CHANGE_TIMEOUT);
  }

  /** etcd refuses until the learner has caught up. */
  async promote(at: string, ID: string): Promise<void> {
    await this.#post(at, 'cluster/member/promote', { ID }, CHANGE_TIMEOUT);
  }

  async remove(at: string, ID: string): Promise<void> {
    await this.#post(at, 'cluster/member/remove', { ID }, CHANGE_TIMEOUT);
  }

  async handOver(leader: string, targetID: string): Promise<void> {
    await this.#post(leader, 'maintenance/transfer-leadership', { targetID }, CHANGE_TIMEOUT);
  }

  #post<T>(at: string, path: string, body: object, timeoutMs?: number): Promise<T> {
    const url = `${httpsUrl(at, MasterPort.etcd)}/v3/${path}`;
    return callJson(url, this.#identity, { body, timeoutMs, signal: this.#signal });
  }
}
