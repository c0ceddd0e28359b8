import { expect, onTestFinished, test } from 'vitest';
import { emptyIronic, nodesIn, reachBed } from '../baremetal/access.ts';
import useBed from '../baremetal/bed/control.ts';
import { hostEntry } from '../baremetal/bed/layout.ts';
import { metalCluster } from '../baremetal/metal-cluster.ts';
import { follow } from '../support/bare-metal.ts';

const SERVERS = [3, 0, 1, 2];
const POLL = { timeout: 120_000, interval: 1000 };

test('three masters outlast a killed installer, and a worker is rebooted and replaced on its own host', async () => {
  onTestFinished(await useBed());
  const bed = await reachBed();
  const [ironic, cluster] = [bed.ironic(bed.secure), metalCluster(bed)];
  const { oc, get, expectExit } = cluster;
  const boots = async (index) => (await bed.server(index).state()).boots.join(' ');
  await emptyIronic(ironic);
  await bed.reset(SERVERS);
  cluster.configure(
    SERVERS.map((index) => hostEntry(index, `host-${index}`)),
    1,
  );

  for (const moment of [/Trying the BMCs/, /host-3 is inspecting/, /host-3 is provisioning/, /host-3 is provisioned/]) {
    const install = follow(cluster.slipway('create', 'cluster'));
    await install.says(moment).finally(install.kill);
  }
  await expectExit(0, 'create', 'cluster', '--timeout', '5m');
  expect(await Promise.all(SERVERS.map(boots))).toEqual(Array(4).fill('inspection agent agent disk'));

  const readyWorker = async () => {
    const node = (await get('nodes')).find(({ metadata }) => metadata.name === 'host-2');
    return (
      node?.status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True') && node.metadata.uid
    );
  };
  const first = await readyWorker();
  await oc('annotate', 'bmh', 'host-2', 'reboot.metal3.io=');
  await expect.poll(() => boots(2), POLL).toMatch(/disk disk$/);

  const { spec } = (await get('bmh')).find(({ metadata }) => metadata.name === 'host-2');
  await oc('delete', 'machine', spec.consumerRef.name);
  await expectExit(0, 'wait-for', 'install-complete', '--timeout', '2m');
  expect(await boots(2)).toMatch(/disk disk agent agent disk$/);
  expect([false, undefined, first]).not.toContain(await readyWorker());

  await expectExit(0, 'destroy', 'cluster', '--yes');
  for (const index of SERVERS)
    expect(await bed.server(index).state()).toEqual({ isOn: false, boots: expect.any(Array) });
  expect(await nodesIn(ironic)).toEqual([]);
}, 600_000);
