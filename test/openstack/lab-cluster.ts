// A whole cluster on the bed's OpenStack, driven by the built command and by oc from inside the bed's network.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { ClusterDirectory } from '../../src/install/directory.ts';
import { ENTRY } from '../support/cli.ts';
import { bedState } from './bed/control.ts';
import { cloudEntry } from './bed/projects.ts';
import { BOOTING_IMAGE } from './bed/settings.ts';
import { folder, installConfig, writeClouds } from './project.ts';

export function labCluster(project, settings) {
  const dir = folder();
  const openstack = { clusterOSImage: BOOTING_IMAGE, ...settings.openstack };
  writeFileSync(join(dir, 'install-config.yaml'), installConfig({ ...settings, openstack }));
  const env = {
    OS_CLIENT_CONFIG_FILE: writeClouds(folder(), settings.entry ?? cloudEntry(project.name)),
    OS_CLOUD: '',
    KUBECONFIG: join(dir, 'auth/kubeconfig'),
    KUBECACHEDIR: folder(),
  };
  const inside = (command, options) =>
    execa('nsenter', [`--net=${bedState().namespace}`, ...command], { env, ...options });
  const slipway = (...args) => inside([process.execPath, ENTRY, ...args, '--dir', dir], { reject: false, all: true });
  const oc = async (...args) => (await inside([process.env.OC ?? 'oc', '-n', 'openshift-machine-api', ...args])).stdout;
  const get = async (kind) => JSON.parse(await oc('get', kind, '-o', 'json')).items;

  return {
    dir,
    infraID: async () => (await new ClusterDirectory(dir).read()).infraID,
    inside,
    slipway,
    oc,
    get,
    apply: (object) => inside([process.env.OC ?? 'oc', 'apply', '-f', '-'], { input: JSON.stringify(object) }),

    async succeed(...args) {
      const { exitCode, all } = await slipway(...args);
      expect(exitCode, all).toBe(0);
      return all;
    },

    /** Starts an install, and sends it SIGKILL once `isTime` says so. */
    async killInstall(isTime) {
      const install = slipway('create', 'cluster');
      await expect
        .poll(async () => install.exitCode !== null || (await isTime()), { interval: 200, timeout: 120_000 })
        .toBe(true);
      install.kill('SIGKILL');
      const { signal, all } = await install;
      expect(signal, all).toBe('SIGKILL');
    },

    /** Every Machine is Running on its own server, and linked to the Ready Node that is that server's. */
    async expectWhole(count, networks) {
      const [machines, nodes, servers] = await Promise.all([get('machines'), get('nodes'), project.servers()]);
      expect([machines.length, nodes.length, servers.length]).toEqual([count, count, count]);
      for (const { metadata, spec, status } of machines) {
        const server = servers.find(({ name }) => name === metadata.name);
        const node = nodes.find((one) => one.metadata.name === status.nodeRef.name);
        const internal = ({ addresses }) =>
          addresses.flatMap(({ type, address }) => (type === 'InternalIP' ? address : []));
        const given = Object.values(server.addresses).flatMap((list) => list.map(({ addr }) => addr));
        expect([status.phase, node.metadata.name]).toEqual(['Running', metadata.name]);
        expect([spec.providerID, node.spec.providerID]).toEqual(Array(2).fill(`openstack:///${server.id}`));
        expect(node.metadata.labels['slipway.io/node']).toBe('real');
        expect(node.status.conditions).toContainEqual(expect.objectContaining({ type: 'Ready', status: 'True' }));
        expect(new Set(internal(status))).toEqual(new Set(given));
        expect(given).toHaveLength(networks);
        expect(internal(node.status)).toEqual([internal(status)[0]]);
        expect(internal(status)[0].replace(/\d+$/, '0/24')).toBe(settings.cidr);
      }
    },
  };
}
