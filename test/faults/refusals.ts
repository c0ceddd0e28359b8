import { operatorOf } from './requests.ts';

const PATIENCE = 300;

const idOf = ({ method, url }) => `${method} ${url}`;

/**
 * The refused write that each operator has yet to repeat. One that ignores a refusal and goes on would be saved by a
 * fault in its next write, which makes it start over. So that next write is spared, and the mistake gets to show.
 */
export class Refusals {
  #open = new Map();

  add(request) {
    const operator = operatorOf(request);
    const refusal = { id: idOf(request) };
    refusal.wasRepeated = new Promise((resolve) => {
      refusal.close = (wasRepeated) => {
        if (this.#open.get(operator) === refusal) this.#open.delete(operator);
        resolve(wasRepeated);
      };
    });
    setTimeout(() => refusal.close(false), PATIENCE);
    this.#open.set(operator, refusal);
  }

  /** Holds a write back until its operator has repeated the refused one, and says if it has not done so in time. */
  async followsIgnored(request) {
    for (let refusal; (refusal = this.#open.get(operatorOf(request))); ) {
      if (refusal.id === idOf(request)) refusal.close(true);
      else if (!(await refusal.wasRepeated)) return true;
    }
    return false;
  }
}
