// The local platform's faults, each with what a diagnosis must say of it.
import { expect } from 'vitest';
import { isTrue } from '../../src/api/conditions.ts';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { Machines, Nodes } from '../../src/api/resources.ts';
import { localConfig, testCluster } from './cluster.ts';

async function workersOf(cluster) {
  const { items } = await (await cluster.client()).list(Machines, { namespace: MACHINE_NAMESPACE });
  return items.filter(({ metadata }) => metadata.name.includes('worker'));
}

function clusterWith(kind) {
  return testCluster(localConfig({ masters: 1, workers: 2, local: { faults: [{ kind, pool: 'worker', count: 1 }] } }));
}

/** A worker that is missing so soon after the install is only slow. */
async function neverJoins() {
  const cluster = clusterWith('never-joins');
  await cluster.run('create', 'cluster', '--timeout', '20s');
  const report = async () => (await cluster.run('diagnose')).report;
  const onlyOneIsLeft = {
    summary: expect.stringMatching(/^1 of 2 workers/),
    causes: [{ objects: [{ kind: 'Machine' }] }],
  };
  await expect.poll(report, { interval: 1000 }).toMatchObject(onlyOneIsLeft);
  const { metadata } = (await workersOf(cluster)).find(({ status }) => !status.nodeRef);
  return { cluster, verdict: 'progressing', causes: [causeOf('MachineNeverJoined', metadata)] };
}

/** The Machine is linked by its host name, so there is nothing to raise an alarm about. */
async function wrongAddress() {
  const cluster = clusterWith('wrong-address');
  await cluster.create();
  return { cluster, verdict: 'healthy', causes: [] };
}

function causeOf(code, { name }) {
  return { code, objects: [{ kind: 'Machine', name }] };
}

async function poweredOff() {
  const cluster = testCluster(localConfig({ masters: 1, workers: 2 }));
  await cluster.create();
  const [{ metadata, status }] = await workersOf(cluster);
  await cluster.run('fault', 'power-off', metadata.name);
  const client = await cluster.client();
  const isReady = async () =>
    isTrue((await client.get(Nodes, { name: status.nodeRef.name })).status.conditions, 'Ready');
  await expect.poll(isReady, { timeout: 120_000 }).toBe(false);
  return { cluster, verdict: 'needs-action', causes: [causeOf('MachinePoweredOff', metadata)] };
}

export const FAULTS = [
  ['never-joins', neverJoins],
  ['wrong-address', wrongAddress],
  ['power-off', poweredOff],
];

/** A report without what depends on the input's form or on the moment: sources and ages. */
export function answerOf({ verdict, summary, causes, notes, unchecked }) {
  const gist = ({ code, objects, remedy }) => ({ code, objects, remedy });
  return { verdict, summary, causes: causes.map(gist), notes: notes.map(gist), unchecked };
}
