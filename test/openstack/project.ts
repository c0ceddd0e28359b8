// A test's own project in the bed, and the installer's and the provider's sides of a cluster in it.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { expect, onTestFinished, vi } from 'vitest';
import { planInstall } from '../../src/install/config/plan-install.ts';
import { ClusterDirectory } from '../../src/install/directory.ts';
import { masterMachine } from '../../src/install/manifests.ts';
import { openStackCloud } from '../../src/install/openstack/cloud.ts';
import { silentLog } from '../../src/system/log.ts';
import { randomText } from '../../src/system/random.ts';
import { openApi } from './bed/api.ts';
import { bedState } from './bed/control.ts';
import { addProject, cloudEntry } from './bed/projects.ts';
import { EXTERNAL } from './bed/settings.ts';
import { Front } from './front.ts';

const NEUTRON_KINDS = ['networks', 'subnets', 'routers', 'ports', 'floatingips', 'security-groups'];

/** A folder that goes with the bed. */
export function folder() {
  return mkdtempSync(join(bedState().root, 'test-'));
}

export async function newProject() {
  const { ports } = bedState();
  const [admin, name] = [await openApi(ports), `project-${randomText(8)}`];
  await addProject(admin, name);
  const api = await openApi(ports, name);
  const project_id = api.projectID;
  const own = (kind, query) => api.list('neutron', kind, { project_id, ...query });
  const servers = () => api.list('nova', 'servers/detail');

  async function serverGroups(offset = 0) {
    const groups = await api.list('nova', 'os-server-groups', { offset });
    return groups.length === 0 ? [] : [...groups, ...(await serverGroups(offset + groups.length))];
  }

  /** All that the project has, as sorted lines of kind and name. */
  async function inventory() {
    const lists = await Promise.all([...NEUTRON_KINDS.map((kind) => own(kind)), servers(), serverGroups()]);
    const kinds = [...NEUTRON_KINDS, 'servers', 'server-groups'];
    const lines = lists.flatMap((list, index) =>
      list.map((one) => `${kinds[index]} ${one.name || one.device_owner || ''}`),
    );
    return lines.filter((line) => line !== 'security-groups default').sort((a, b) => (a < b ? -1 : 1));
  }

  async function setQuota({ nova, neutron }) {
    if (nova) await admin.call('nova', 'PUT', `os-quota-sets/${project_id}`, { quota_set: { ...nova, force: true } });
    if (neutron) await admin.call('neutron', 'PUT', `quotas/${project_id}`, { quota: neutron });
  }

  return { ...api, admin, own, servers, serverGroups, inventory, setQuota };
}

export function installConfig({ openstack, pool, masters = 1, workers = 1, cidr = '10.0.0.0/24' } = {}) {
  const defaultMachinePlatform = { type: 'small', ...pool };
  return dump(
    {
      apiVersion: 'v1',
      metadata: { name: 'demo' },
      baseDomain: 'example.test',
      controlPlane: { name: 'master', replicas: masters },
      compute: [{ name: 'worker', replicas: workers }],
      networking: { machineNetwork: [{ cidr }] },
      platform: {
        openstack: { externalNetwork: EXTERNAL.name, clusterOSImage: 'blank', defaultMachinePlatform, ...openstack },
      },
      pullSecret: '{"auths":{"registry.example.test":{"auth":"c2VzYW1l"}}}',
    },
    { skipInvalid: true },
  );
}

export function writeClouds(dir, entry) {
  writeFileSync(join(dir, 'clouds.yaml'), dump({ clouds: { openstack: entry } }));
  return join(dir, 'clouds.yaml');
}

export async function testFront(tls) {
  const front = await Front.open(tls);
  onTestFinished(() => front.close());
  return front;
}

/** A cluster's directory and record. `open` gives its Cloud as a new run of the installer has it. */
export function planCluster(project, settings = {}) {
  const { plan } = planInstall(installConfig(settings), { file: 'install-config.yaml', rehearse: false });
  const [dir, record] = [new ClusterDirectory(folder()), { infraID: settings.infraID ?? 'demo-abcde', plan }];

  function open(front, user = project) {
    vi.stubEnv('OS_CLIENT_CONFIG_FILE', writeClouds(dir.path, cloudEntry(user.name, front.authUrl)));
    vi.stubEnv('OS_CLOUD', '');
    return openStackCloud({ dir, record, settings: plan.cloud, log: silentLog, signal: new AbortController().signal });
  }

  const found = (cloud) => cloud.found(masterMachine(record, 0, cloud), (name) => `#cloud-config\nhostname: ${name}\n`);

  /** The installer's steps in the cloud, in its order. */
  async function install(front) {
    const cloud = open(front);
    await cloud.check();
    await cloud.prepare();
    return found(cloud);
  }

  return { record, open, found, install, destroy: (front) => open(front).destroy() };
}

/** Runs `work` through a front of its own that kills it. Gives the call that was its last, unless it got to its end. */
export async function runKilled(work, isLast) {
  const front = await Front.open();
  front.killAfter(isLast);
  const failure = await work(front).then(
    () => undefined,
    (error) => error,
  );
  await front.close();
  if (!front.killedAt) expect(failure).toBeUndefined();
  return front.killedAt;
}

/** Kills `work` after its first write, runs it again to just after its next, and so on to its end. Gives those writes. */
export async function killAfterEachWrite(work) {
  const done = [];
  const isNewWrite = ({ method, isWrite, line }) => isWrite && (method === 'POST' || !done.includes(line));
  for (let last; (last = await runKilled(work, isNewWrite)); ) {
    done.push(last);
    expect(done.length, done.join('\n')).toBeLessThan(60);
  }
  return done;
}

/** What one master's install makes, by the lines of `inventory`. */
export function clusterInventory(infraID = 'demo-abcde') {
  return [
    'floatingips ',
    `networks ${infraID}-openshift`,
    `ports ${infraID}-api-port`,
    `ports ${infraID}-master-0-0`,
    'ports network:router_interface',
    `routers ${infraID}-external-router`,
    `security-groups ${infraID}-master`,
    `security-groups ${infraID}-worker`,
    `server-groups ${infraID}-master`,
    `server-groups ${infraID}-worker`,
    `servers ${infraID}-master-0`,
    `subnets ${infraID}-nodes`,
  ];
}
