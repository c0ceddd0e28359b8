import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { execa } from 'execa';
import { SERVING, untilAnswering } from '../../src/kube/ready.ts';
import { OPERATOR_CONNECTION } from '../../src/node/control-plane/credentials.ts';
import { ENTRY } from '../support/cli.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';
import { endState } from './end-state.ts';
import { Invariants } from './invariants.ts';
import { entryWithoutOperators, Operators } from './operators.ts';
import { noFaults } from './plan.ts';
import { FaultProxy } from './proxy.ts';
import { SCENARIOS } from './scenarios.ts';

/** Without a write for this long, nothing more is going to happen. The longest back-off is 10 seconds. */
const STALLED = 60_000;
const AT_REST = 300;

/** One simulated cluster, whose operators reach its API server through a proxy. */
export class Run {
  cluster = new TestCluster(localConfig({ masters: 3, workers: 2 }));
  /** Aborts with the first breach of an invariant. */
  #life = new AbortController();
  #violate = (breach) => this.#life.abort(new Error(breach));
  operators = new Operators(this.cluster, this.#violate);
  proxy = new FaultProxy(noFaults(), this.operators);

  constructor(release) {
    this.release = release;
    setMaxListeners(0, this.#life.signal);
  }

  /** Plays a scenario, and gives the state in which it ends. That must become `expected`, if there is one. */
  async play(scenario, plan = noFaults(), expected) {
    this.proxy.plan = Object.assign(plan, { scenario });
    this.proxy.lastWrite = Date.now();
    try {
      await SCENARIOS[scenario](this);
      const state = await this.#settle(expected);
      assert.deepEqual({ forbidden: await this.proxy.stillForbidden() }, { forbidden: [] });
      return state;
    } catch (error) {
      const trail = [...plan.hits.slice(-12), ...this.operators.log().slice(-12)].join('\n');
      error.message = `${scenario}, seed ${plan.seed}: ${error.message}\nThe last faults and log lines:\n${trail}`;
      throw error;
    }
  }

  async install() {
    const { root, dir } = this.cluster;
    const dataDir = join(dir, 'state', 'control-plane');
    const attach = async () => {
      const files = [join(dataDir, OPERATOR_CONNECTION), this.cluster.kubeconfig];
      await this.until('the credentials', () => files.every(existsSync));
      this.operators.start(await this.proxy.listen(dataDir));
      this.client = await this.cluster.client();
      await untilAnswering(this.client, this.#life.signal, SERVING);
      this.invariants = new Invariants(this.client, dir, this.#life.signal, this.#violate);
    };
    await Promise.all([
      this.command(['create', 'cluster', '--release', this.release], entryWithoutOperators(root)),
      attach(),
    ]);
  }

  /** Exit 0 means that nothing is missing. */
  async command(args, entry = ENTRY) {
    const options = { reject: false, all: true, cancelSignal: this.#life.signal };
    let result;
    void execa(process.execPath, [entry, ...args, '--dir', this.cluster.dir, '--timeout', '20m'], options).then(
      (ended) => (result = ended),
    );
    await this.until(`slipway ${args[0]} to end`, () => result);
    assert.equal(result.exitCode, 0, result.all.slice(-2000));
    assert.deepEqual(this.invariants.missing(), []);
  }

  async until(what, isDone) {
    for (const began = Date.now(); ; await sleep(25)) {
      const done = await isDone();
      this.#life.signal.throwIfAborted();
      if (done) return;
      if (Date.now() - Math.max(began, this.proxy.lastWrite) > STALLED)
        throw new Error(`stalled, waiting for ${what}: ${JSON.stringify(this.invariants?.verdict())}`);
    }
  }

  untilHealthy(isDone = () => true) {
    return this.until('a healthy cluster', () => isDone() && this.invariants.verdict().verdict === 'healthy');
  }

  async #settle(expected) {
    let [state, before] = [];
    const isSettled = async () => {
      if (Date.now() - this.proxy.lastWrite < AT_REST) return false;
      before = state;
      state = { ...(await endState(this.client, this.cluster.dir)), machinesEverMade: this.invariants.made.size };
      if (isDeepStrictEqual(state, expected ?? before)) return true;
      return sleep(AT_REST, false);
    };
    await this.untilHealthy();
    await this.until('the end state', isSettled).catch((error) => {
      if (!this.#life.signal.aborted && expected) assert.deepEqual(state, expected);
      throw error;
    });
    return state;
  }

  async dispose() {
    this.#life.abort();
    await this.operators.stop();
    await this.proxy.close();
    await this.cluster.dispose();
  }
}
