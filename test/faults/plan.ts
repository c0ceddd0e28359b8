import { createHash } from 'node:crypto';

const FAULTS = {
  read: ['429', '500'],
  watch: ['delay', 'cut', '410'],
  write: ['409', '429', '500'],
};

/**
 * Which faults each distinct request meets in each scenario. That follows from the seed alone, not from the order in
 * which requests arrive. A write that is made only once can be followed by a kill or lose its reply, but not both, so
 * the seeds 2n and 2n+1 share the kills between them.
 */
export class Plan {
  scenario = '';
  /** Every fault point that has been hit, in order. */
  hits = [];
  #waiting = new Map();

  /** `shares` gives the part of each fault's points that is to be used, and `others` that of the faults not named. */
  constructor(seed, shares) {
    this.seed = seed;
    this.shares = shares;
  }

  /** A number from 0 up to 1. */
  #chance(seed, ...about) {
    return (
      createHash('sha256')
        .update([seed, this.scenario, ...about].join())
        .digest()
        .readUInt32BE() /
      2 ** 32
    );
  }

  #faultsFor({ kind, name }) {
    const rank = (fault) => this.#chance(this.seed, name, fault, 'order');
    const kills = this.#chance(this.seed >> 1, name) < 0.5 === (this.seed % 2 === 0);
    const last = kills ? ['kill', 'drop'] : ['drop'];
    return [...FAULTS[kind].toSorted((a, b) => rank(a) - rank(b)), ...(kind === 'write' ? last : [])].filter(
      (fault) => this.#chance(this.seed, name, fault) < (this.shares[fault] ?? this.shares.others),
    );
  }

  /** Takes the request's next fault, if one is left. The caller says whether it was `hit`, or `missed` and is due again. */
  take(request) {
    const point = `${this.scenario}: ${request.name}`;
    const left = this.#waiting.get(point) ?? this.#faultsFor(request);
    this.#waiting.set(point, left);
    const fault = left.shift();
    return (
      fault && {
        fault,
        milliseconds: 200 + 800 * this.#chance(this.seed, request.name, 'delay'),
        hit: () => this.hits.push(`${point}: ${fault}`),
        missed: () => left.unshift(fault),
      }
    );
  }
}

export const noFaults = () => new Plan(0, { others: 0 });

/** Such as `3 fault points: 2 kill, 1 500`. */
export function tally(hits) {
  const faults = [...new Set(hits)].map((hit) => hit.split(' ').at(-1));
  const counts = [...new Set(faults)]
    .sort((a, b) => a.localeCompare(b))
    .map((fault) => `${faults.filter((one) => one === fault).length} × ${fault}`);
  return `${faults.length} fault points: ${counts.join(', ')}`;
}
