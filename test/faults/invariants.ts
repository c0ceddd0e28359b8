// What must hold at every moment, whatever befalls the operators. It is watched straight from the API server.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isTrue } from '../../src/api/conditions.ts';
import { MACHINE_FINALIZER } from '../../src/api/machine-state.ts';
import { MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { annotationOf, Config } from '../../src/api/node-updates.ts';
import { ControlPlaneMachineSets, MachineSets, Machines, Nodes } from '../../src/api/resources.ts';
import { isMasterNode, roleOf } from '../../src/api/roles.ts';
import { EVIDENCE_KINDS } from '../../src/evidence/kinds.ts';
import { judge } from '../../src/health/judge.ts';
import { ClusterWatch } from '../../src/install/cluster-watch.ts';
import { Cache } from '../../src/kube/cache.ts';

const isReady = (node) => isTrue(node?.status?.conditions, 'Ready');
const isUpdating = (node) => annotationOf(node, Config.current) && annotationOf(node, Config.state) !== 'Done';

export class Invariants {
  /** The UID of every Machine that there has been. */
  made = new Set();
  /** Finalizers that are not the operators' to remove, by the name of their Machine. */
  foreign = new Map();
  #wasWhole = false;
  #isDue = false;

  /** `violate` hears of each breach. */
  constructor(client, dir, signal, violate) {
    const cache = new Cache(client, signal);
    Object.assign(this, { client, dir, violate });
    this.machines = cache.informer(Machines, { namespace });
    this.sets = cache.informer(MachineSets, { namespace });
    this.masterSets = cache.informer(ControlPlaneMachineSets, { namespace });
    this.nodes = cache.informer(Nodes);
    const kinds = EVIDENCE_KINDS.filter(({ install, afterRestart }) => install && !afterRestart);
    this.watch = new ClusterWatch(client.server, cache, kinds, () => this.#checkVerdictSoon());
    this.machines.subscribe((after, before) => (after ? this.#checkChange(after, before) : this.#checkGone(before)));
    this.nodes.subscribe(() => this.#checkMasters());
  }

  verdict() {
    return judge(this.watch.snapshot(), { now: Date.now() });
  }

  /** What has been asked for and is not a Ready Node. It is counted here, so as not to take the judge's word for it. */
  missing() {
    const working = this.machines
      .list()
      .filter(({ metadata, status }) => !metadata.deletionTimestamp && isReady(this.nodes.get(status?.nodeRef?.name)));
    return Object.entries({ master: this.masterSets, worker: this.sets }).flatMap(([role, sets]) => {
      const wanted = sets.list().reduce((sum, { spec }) => sum + spec.replicas, 0);
      const short = wanted - working.filter((machine) => roleOf(machine) === role).length;
      return short > 0 ? `${short} ${role}(s)` : [];
    });
  }

  #checkVerdictSoon() {
    if (this.#isDue) return;
    this.#isDue = true;
    setImmediate(() => {
      this.#isDue = false;
      const missing = this.missing();
      if (missing.length > 0 && this.verdict().verdict === 'healthy') this.violate(`healthy without ${missing.join()}`);
    });
  }

  #checkMasters() {
    const serving = this.nodes
      .list()
      .filter((node) => isMasterNode(node) && isReady(node) && !node.spec.unschedulable && !isUpdating(node));
    this.#wasWhole ||= serving.length >= 3;
    if (this.#wasWhole && serving.length < 2) this.violate('two masters are out at once');
  }

  #hasInstance(name) {
    return ['instances', 'status'].some((kind) =>
      existsSync(join(this.dir, 'state', 'platform', kind, `${name}.json`)),
    );
  }

  #checkChange({ metadata: { name, uid, finalizers = [] }, spec, status }, before) {
    this.made.add(uid);
    if (before?.spec.providerID && before.spec.providerID !== spec.providerID)
      this.violate(`Machine ${name} has been given a second instance`);
    if (status?.phase === 'Failed') this.violate(`Machine ${name} has failed: ${status.errorMessage}`);
    if (spec.providerID && !finalizers.includes(MACHINE_FINALIZER) && this.#hasInstance(name))
      this.violate(`Machine ${name} has an instance and no finalizer`);
    const foreign = this.foreign.get(name);
    if (before?.metadata.finalizers?.includes(foreign) && !finalizers.includes(foreign))
      this.violate(`Machine ${name} has lost the finalizer ${foreign}`);
  }

  #checkGone({ metadata: { name }, status }) {
    if (this.#hasInstance(name)) this.violate(`Machine ${name} is gone, and its instance has leaked`);
    if (this.foreign.has(name))
      this.violate(`Machine ${name} is gone, despite the finalizer ${this.foreign.get(name)}`);
    if (!status?.nodeRef) return;
    this.client.get(Nodes, status.nodeRef).then(
      (node) => node && this.violate(`Machine ${name} is gone, and its Node has leaked`),
      // The end state tells, if the server does not now.
      () => undefined,
    );
  }
}
