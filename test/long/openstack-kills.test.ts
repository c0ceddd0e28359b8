// The installer and the provider are killed after each of their calls to the cloud in turn, reads included.
import { afterAll, beforeAll, expect, test } from 'vitest';
import useBed from '../openstack/bed/control.ts';
import { clusterInventory, newProject, planCluster, runKilled, testFront } from '../openstack/project.ts';
import { providerSite, removed, token } from '../openstack/provider-site.ts';

const LONG = 1_800_000;

let stopBed;
beforeAll(async () => {
  stopBed = await useBed();
});
afterAll(() => stopBed?.());

const atWrite = (left) => (call) => call.isWrite && --left === 0;

/** Kills `work` after its first call that no earlier run has made, again and again until it gets to its end. */
async function killAfterEachCall(work) {
  const made = new Set();
  // A POST is always new: if it doubled something, that must get its chance to show.
  const isNew = ({ method, isWrite, line }) => !made.has(line) || (isWrite && method === 'POST');
  for (let kills = 0; ; kills++) {
    const last = await runKilled(work, isNew);
    if (!last) {
      console.info(`Killed after each of ${kills} calls`);
      return kills;
    }
    made.add(last);
    expect(kills).toBeLessThan(200);
  }
}

test(
  'an install and a destroy that are killed after each call leave one of everything, and then nothing',
  async () => {
    const project = await newProject();
    const cluster = planCluster(project);
    expect(await killAfterEachCall((front) => cluster.open(front).check())).toBeGreaterThan(15);
    expect(await project.inventory()).toEqual([]);
    expect(await killAfterEachCall((front) => cluster.found(cluster.open(front)))).toBeGreaterThan(30);
    await cluster.install(await testFront());
    expect(await project.inventory()).toEqual(clusterInventory());
    expect(await killAfterEachCall(cluster.destroy)).toBeGreaterThan(20);
    expect(await project.inventory()).toEqual([]);
  },
  LONG,
);

test(
  'wherever the provider is killed, its successor makes no second server or port, and can delete all',
  async () => {
    const site = await providerSite();
    try {
      const { project } = site;
      const { id } = await project.network('second', '10.2.0.0/24');
      const before = await project.inventory();
      const machine = site.machine('mortal');
      machine.spec.providerSpec.value.networks.push({ uuid: id, noAllowedAddressPairs: true });
      const create = async (front) => (await site.open(front)).create(machine, token);
      const remove = async (front) => removed(await site.open(front), machine);

      expect(await killAfterEachCall(create)).toBeGreaterThan(15);
      const added = (await project.inventory()).filter((line) => !before.includes(line));
      expect(added).toEqual(['ports mortal-0', 'ports mortal-1', 'servers mortal']);
      expect(await killAfterEachCall(remove)).toBeGreaterThan(5);
      expect(await project.inventory()).toEqual(before);

      // The Machine may also be deleted before any successor has gone on with it.
      for (let writes = 1; writes <= 5; writes++) {
        const last = await runKilled(create, atWrite(writes));
        await remove();
        expect(await project.inventory(), last).toEqual(before);
      }
    } finally {
      await site.stop();
    }
  },
  LONG,
);

test(
  'wherever an install is killed, destroy leaves nothing',
  async () => {
    const project = await newProject();
    for (let writes = 1; ; writes++) {
      const cluster = planCluster(project);
      const install = (front) => cluster.found(cluster.open(front));
      const last = await runKilled(install, atWrite(writes));
      await cluster.destroy(await testFront());
      expect(await project.inventory(), last).toEqual([]);
      if (!last) return expect(writes).toBeGreaterThan(20);
    }
  },
  LONG,
);
