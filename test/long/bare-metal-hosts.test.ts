import { beforeAll, describe, test } from 'vitest';
import { removeNode } from '../baremetal/access.ts';
import useBed from '../baremetal/bed/control.ts';
import { IMAGE, SERVERS } from '../baremetal/bed/layout.ts';
import { startHostSite } from '../baremetal/host-site.ts';

let site;

beforeAll(useBed);
beforeAll(async () => {
  site = await startHostSite([8, 9, 10, 11, 12]);
  return () => site.stop();
});

describe.concurrent('a host', () => {
  test('on IPMI is inspected, cleaned, written, rebooted, erased and deleted', async ({ expect }) => {
    const networkData = { links: [], networks: [], services: [{ type: 'dns', address: '10.0.0.1' }] };
    const server = site.bed.server(11);
    const host = await site.addHost(11, 'ipmi', {
      online: true,
      automatedCleaningMode: 'metadata',
      image: IMAGE,
      rootDeviceHints: { deviceName: '/dev/sda', minSizeGigabytes: 100, rotational: false },
      userData: await site.secretWith('ipmi-user', { userData: 'grüß "dich"\n' }),
      networkData: await site.secretWith('ipmi-net', { networkData: JSON.stringify(networkData) }),
      metaData: await site.secretWith('ipmi-meta', { metaData: 'rack: r7' }),
    });
    await expect
      .poll(host.look, { timeout: 180_000 })
      .toMatchObject({ state: 'provisioned', status: 'OK', poweredOn: true });
    expect((await host.get()).status.hardware).toMatchObject({
      hostname: 'server-11.dhcp.test',
      ramMebibytes: 16_384,
      cpu: { count: 8, clockMegahertz: 2400 },
      nics: SERVERS[11].nics.map((nic, index) => ({ ...nic, pxe: index === 0 })),
      storage: [{ type: 'SSD', sizeBytes: 240e9 }, { type: 'HDD' }],
    });
    expect(await server.state()).toMatchObject({
      boots: ['inspection', 'agent', 'agent', 'disk'],
      disk: {
        image: IMAGE.url,
        hints: { name: 's== /dev/sda', size: '>= 100', rotational: false },
        userData: 'grüß "dich"\n',
        networkData,
        metaData: { 'metal3-name': 'ipmi', rack: 'r7' },
      },
    });

    await host.annotate({ 'reboot.metal3.io': '' });
    await expect.poll(async () => (await server.state()).boots.slice(3)).toEqual(['disk', 'disk']);
    await host.delete();
    await expect.poll(host.look).toMatchObject({ state: 'gone' });
    expect(await server.state()).toMatchObject({ isOn: false });
    expect(await server.state()).not.toHaveProperty('disk');
    expect(await site.ironic.get('/nodes/tests~openshift-machine-api~ipmi')).toBeUndefined();
  });

  test('that hangs in inspection shows its deadline, then its error, and can be inspected again', async ({
    expect,
  }) => {
    await site.bed.server(8).hold();
    const host = await site.addHost(8, 'slow');
    const waiting = expect.stringMatching(/^Ironic is waiting for the host to boot its ramdisk.*; the deadline is 2/);
    await expect.poll(host.look).toMatchObject({ state: 'inspecting', status: 'OK', waiting });
    await host.annotate({ 'slipway.io/inspection-timeout': '1s' });
    const error = expect.stringMatching(/^inspection error: inspecting did not end within 1s/);
    await expect.poll(host.look).toMatchObject({ state: 'inspecting', error });

    await site.bed.server(8).release();
    await host.annotate({ 'slipway.io/inspection-timeout': null, 'inspect.metal3.io': '' });
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', annotations: [] });
    const before = (await site.bed.server(8).state()).boots.length;
    await host.annotate({ 'inspect.metal3.io': '' });
    await expect.poll(async () => (await site.bed.server(8).state()).boots.length).toBe(before + 1);
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', annotations: [] });
  });

  test('whose ramdisk never comes for the image is deprovisioned at its deadline', async ({ expect }) => {
    await site.bed.server(12).hold();
    const host = await site.addHost(12, 'stuck', { online: true, inspectionMode: 'disabled', image: IMAGE });
    await expect.poll(host.look).toMatchObject({ waiting: expect.stringContaining('to boot and write the image') });
    await host.annotate({ 'slipway.io/provisioning-timeout': '1s' });
    await expect
      .poll(() => site.nodeOf(host))
      .toMatchObject({ provision_state: 'available', power_state: 'power off' });
    expect((await host.look()).error).toMatch(/^provisioning error: .*provisioning did not end within 1s/);
  });

  test('whose image has another checksum says so, and is provisioned once that is corrected', async ({ expect }) => {
    const image = { ...IMAGE, checksum: 'f'.repeat(64) };
    const host = await site.addHost(9, 'spoilt', { online: true, inspectionMode: 'disabled', image });
    const error = expect.stringMatching(`^provisioning error: .*the image's checksum is ${IMAGE.checksum}`);
    await expect.poll(host.look).toMatchObject({ state: 'available', error });
    await host.patch({ spec: { image: IMAGE } });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'OK' });
  });

  test('keeps its disk and power when it is detached, or Ironic forgets it', async ({ expect }) => {
    const host = await site.addHost(10, 'kept', { online: true, inspectionMode: 'disabled', image: IMAGE });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned' });
    const running = { isOn: true, disk: { image: IMAGE.url }, boots: ['agent', 'disk'] };

    await host.annotate({ 'baremetalhost.metal3.io/detached': '' });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', status: 'detached' });
    expect(await site.nodeOf(host)).toBeUndefined();
    await host.annotate({ 'baremetalhost.metal3.io/detached': null });
    await expect
      .poll(() => site.nodeOf(host))
      .toMatchObject({ extra: { slipway_registration: expect.stringMatching(/./) } });
    await removeNode(site.ironic, (await site.nodeOf(host)).uuid);
    await host.annotate({ nudge: '' });
    await expect.poll(() => site.nodeOf(host)).toMatchObject({ provision_state: 'manageable' });
    expect(await site.bed.server(10).state()).toMatchObject(running);

    await host.annotate({ 'reboot.metal3.io/fence': '{"mode":"hard"}' });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', poweredOn: false });
    await host.annotate({ 'reboot.metal3.io/fence': null });
    await expect.poll(host.look).toMatchObject({ state: 'provisioned', poweredOn: true });
    await host.patch({ spec: { image: null, online: false } });
    await expect.poll(host.look).toMatchObject({ state: 'available', status: 'OK', poweredOn: false });
  });
});
