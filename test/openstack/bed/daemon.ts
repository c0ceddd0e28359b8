// The process that is the test bed: Keystone, Placement, Glance, Neutron and Nova in a network namespace with no route
// out. It writes its state file once they all answer, and takes everything away again on SIGTERM.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { namespaceOf } from '../../../src/providers/local/real/switch.ts';
import { pause } from '../../../src/system/waiting.ts';
import { CloudLab } from '../../support/cloud-lab.ts';
import { openApi } from './api.ts';
import { runGuests } from './guests.ts';
import { addProject, cloudEntry } from './projects.ts';
import { ADDRESS, BOOTING_IMAGE, configFiles, EXTERNAL, NETWORK, PORTS } from './settings.ts';

const [source, schemas, stateFile] = process.argv.slice(2);
const lab = new CloudLab();
const stopping = new AbortController();
process.on('SIGTERM', () => stopping.abort());

const FLAVORS = {
  small: { vcpus: 2, ram: 4096, disk: 20 },
  'Large (8 CPU)': { vcpus: 8, ram: 16_384, disk: 40 },
  diskless: { vcpus: 2, ram: 4096, disk: 0 },
  'fits-nowhere': { vcpus: 1, ram: 1024, disk: 9_000_000 },
};

async function answering(name, port) {
  while (!(await fetch(`http://127.0.0.1:${port}/`).catch(() => undefined))) {
    stopping.signal.throwIfAborted();
    if (!lab.daemon(name)) throw new Error(`${name} has ended`);
    await pause(250);
  }
}

async function addImage(admin, name) {
  const fields = { name, visibility: 'public', disk_format: 'raw', container_format: 'bare', min_ram: 1024 };
  const { id } = await admin.call('glance', 'POST', 'images', fields);
  await admin.call('glance', 'PUT', `images/${id}/file`, 'x'.repeat(1024), {
    'content-type': 'application/octet-stream',
  });
  return id;
}

async function start() {
  await lab.start([NETWORK]);
  const folder = join(lab.root, 'openstack');
  mkdirSync(folder);
  const ports = {};
  for (const [name, text] of configFiles(folder, join(source, 'paste.ini'))) {
    writeFileSync(join(folder, `${name}.conf`), text);
    await lab.serve(name, '/usr/bin/python3', [join(source, 'services.py'), folder, name, ADDRESS, schemas]);
  }
  for (const name of ['keystone', 'glance', 'neutron', 'nova']) ports[name] = await lab.forward(ADDRESS, PORTS[name]);
  const up = (name) => answering(name, ports[name]);

  await up('keystone');
  const admin = await openApi(ports);
  const [imageID] = await Promise.all([
    up('glance').then(() => addImage(admin, 'blank').then(() => addImage(admin, BOOTING_IMAGE))),
    up('neutron').then(() => admin.network(EXTERNAL.name, EXTERNAL.cidr, { 'router:external': true })),
    up('nova').then(async () => {
      for (const [name, size] of Object.entries(FLAVORS)) await admin.create('nova', 'flavor', { name, ...size });
    }),
    addProject(admin, 'demo'),
  ]);
  const clouds = join(lab.root, 'clouds.yaml');
  writeFileSync(clouds, dump({ clouds: { openstack: cloudEntry('demo'), admin: cloudEntry('admin') } }));
  const state = { root: lab.root, namespace: namespaceOf(lab.daemon('switch')), ports, clouds };
  writeFileSync(`${stateFile}.new`, JSON.stringify(state));
  renameSync(`${stateFile}.new`, stateFile);
  return { admin, imageID };
}

try {
  const { admin, imageID } = await start();
  await runGuests(lab, admin, imageID, stopping.signal);
} catch (error) {
  for (const name of Object.keys(PORTS).filter((service) => existsSync(lab.log(service))))
    console.error(`The log of ${name} ends:\n${readFileSync(lab.log(name), 'utf8').slice(-2000)}`);
  throw error;
} finally {
  rmSync(stateFile, { force: true });
  await lab.dispose();
}
