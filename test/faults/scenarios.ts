// What users do to a cluster of three masters and two workers. Each goes on from where the one before it ended.
import { Label } from '../../src/api/names.ts';
import { ControlPlaneMachineSets, MachineSets, Machines, Pods } from '../../src/api/resources.ts';
import { roleOf } from '../../src/api/roles.ts';
import { NEW } from '../support/upgrade.ts';

const FINALIZER = 'example.test/inventory';

const machinesOf = ({ invariants }, role) =>
  invariants.machines
    .list()
    .filter((machine) => roleOf(machine) === role)
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));

async function scaleTo(run, replicas) {
  await run.client.patch(MachineSets, run.invariants.sets.list()[0].metadata, { spec: { replicas } });
  await run.untilHealthy(() => machinesOf(run, 'worker').length === replicas);
}

/** It has a pod to evict, and somebody else's finalizer, which must outlast the operators' own. */
async function replaceWorker(run) {
  const { client, invariants } = run;
  const [{ metadata, status }] = machinesOf(run, 'worker');
  const { name } = metadata;
  const spec = { nodeName: status.nodeRef.name, containers: [{ name: 'app', image: 'app' }] };
  await client.create(Pods, { metadata: { namespace: 'default', name: 'evicted' }, spec });
  invariants.foreign.set(name, FINALIZER);
  await client.patch(Machines, metadata, { metadata: { finalizers: [...metadata.finalizers, FINALIZER] } });
  await client.delete(Machines, metadata);
  const left = () => machinesOf(run, 'worker').find((machine) => machine.metadata.name === name)?.metadata.finalizers;
  await run.until(`${name} to be held by ${FINALIZER} alone`, () => left()?.join() === FINALIZER);
  invariants.foreign.delete(name);
  await client.patch(Machines, metadata, { metadata: { finalizers: [] } });
  await run.untilHealthy(() => !left());
}

async function replaceMaster(run) {
  const [{ metadata }] = machinesOf(run, 'master');
  await run.client.delete(Machines, metadata);
  await run.untilHealthy(() => machinesOf(run, 'master').every((machine) => machine.metadata.uid !== metadata.uid));
}

async function rollMasters(run) {
  const spec = { providerSpec: { value: { instanceType: 'larger' } } };
  await run.client.patch(ControlPlaneMachineSets, run.invariants.masterSets.list()[0].metadata, {
    spec: { template: { machines_v1beta1_machine_openshift_io: { spec } } },
  });
  await run.untilHealthy(() =>
    machinesOf(run, 'master').every(({ metadata }) => metadata.labels[Label.instanceType] === 'larger'),
  );
}

export const SCENARIOS = {
  install: (run) => run.install(),
  async scale(run) {
    await scaleTo(run, 4);
    await scaleTo(run, 2);
  },
  async replace(run) {
    await replaceWorker(run);
    await replaceMaster(run);
  },
  roll: rollMasters,
  upgrade: (run) => run.command(['upgrade', '--to', NEW]),
};
