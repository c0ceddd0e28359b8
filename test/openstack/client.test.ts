import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { findCredentials } from '../../src/install/openstack/find-credentials.ts';
import { Flavors, Images, Networks, ServerGroups, Servers } from '../../src/providers/openstack/resources.ts';
import { Session } from '../../src/providers/openstack/session.ts';
import { cloudEntry } from './bed/projects.ts';
import { folder, newProject, testFront, writeClouds } from './project.ts';

let project;
beforeAll(async () => {
  project = await newProject();
});

async function connect({ auth, tls, ...settings } = {}) {
  const front = await testFront(tls);
  const entry = { auth: { ...(auth ?? cloudEntry(project.name).auth), auth_url: `${front.authUrl}/v3/` }, ...settings };
  const env = { OS_CLIENT_CONFIG_FILE: writeClouds(folder(), entry), HOME: folder() };
  return { front, session: new Session(await findCredentials('openstack', env)) };
}

const namesOf = (resources) => resources.map(({ name }) => name).sort();
const count = (front, pattern) => front.calls.filter((line) => pattern.test(line)).length;

describe('logging in', () => {
  test('an application credential works by ID and by name', async () => {
    const path = `users/${project.userID}/application_credentials`;
    const made = await project.call('keystone', 'POST', path, { application_credential: { name: 'slipway' } });
    const { id, secret: application_credential_secret } = made.application_credential;
    for (const which of [
      { application_credential_id: id },
      { application_credential_name: 'slipway', username: project.name, project_name: 'must not be sent' },
    ]) {
      const { session } = await connect({ auth: { ...which, application_credential_secret } });
      expect(await session.login()).toMatchObject({ projectID: project.projectID, region: 'RegionOne' });
      expect(await session.list(Servers)).toEqual([]);
    }
  });

  test("a wrong password is refused in Keystone's words, and is not tried again at once", async () => {
    const { session, front } = await connect({ auth: { ...cloudEntry(project.name).auth, password: 'sesame' } });
    const message = `Keystone could not log in user ${project.name} to project ${project.name}: The request you have made requires authentication. (HTTP 401)`;
    await expect(session.list(Flavors)).rejects.toMatchObject({ message, exit: 4 });
    await expect(session.list(Networks)).rejects.toMatchObject({ message });
    expect(front.calls).toHaveLength(1);
  });

  test('a region or an interface that the catalog lacks is named with those that it has', async () => {
    expect(await (await connect({ region_name: 'RegionOne', interface: 'internal' })).session.list(Servers)).toEqual(
      [],
    );
    for (const settings of [{ region_name: 'RegionTwo' }, { interface: 'admin' }])
      await expect((await connect(settings)).session.login()).rejects.toThrow(
        /no \w+ compute endpoint.*public in RegionOne/,
      );
  });

  test("TLS is verified, against the cloud's own authority if there is one", async () => {
    const [key, cacert] = ['key.pem', 'ca.pem'].map((name) => join(folder(), name));
    const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=cloud -days 1';
    await execa('openssl', [
      ...request.split(' '),
      '-addext',
      'subjectAltName=IP:127.0.0.1',
      '-keyout',
      key,
      '-out',
      cacert,
    ]);
    const tls = { key: readFileSync(key), cert: readFileSync(cacert) };

    const distrusting = await connect({ tls });
    await expect(distrusting.session.login()).rejects.toThrow(/self-signed certificate.*cacert/);
    expect(distrusting.front.calls).toEqual([]);
    for (const settings of [{ cacert }, { verify: false }])
      expect(namesOf(await (await connect({ tls, ...settings })).session.list(Flavors))).toContain('small');
  });

  test('a token is renewed halfway through its life, and when it is refused', async () => {
    const { session, front } = await connect();
    await Promise.all([session.list(Networks), session.list(Images)]);
    expect(count(front, /tokens/)).toBe(1);

    vi.setSystemTime(Date.now() + 31 * 60_000);
    onTestFinished(() => vi.useRealTimers());
    await session.list(Networks);
    expect(count(front, /tokens/)).toBe(2);

    const { token } = await session.login();
    await project.admin.call('keystone', 'DELETE', 'auth/tokens', undefined, { 'x-subject-token': token });
    await session.create(ServerGroups, { name: 'revoked', policies: ['affinity'] });
    expect(count(front, /tokens/)).toBe(3);
    expect(namesOf(await project.serverGroups())).toEqual(['revoked']);
  });
});

test('a Nova that is too old is refused by its version', async () => {
  const { session, front } = await connect();
  front.spoil(/nova \/v2.1\/$/, 1, async (_, pass) => {
    const answer = await pass();
    return { ...answer, body: answer.body.replace(/"version": "2.\d+"/, '"version": "2.9"') };
  });
  await expect(session.list(Servers)).rejects.toThrow('Nova offers microversions up to 2.9, and this needs 2.52');
});

test('every page is read, in each of the three ways of paging, though an item goes meanwhile', async () => {
  const { session, front } = await connect();
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const name of names) await project.create('neutron', 'network', { name });
  for (const name of names.slice(0, 3)) {
    await session.create(ServerGroups, { name, policies: ['affinity'] });
    await project.call('glance', 'POST', 'images', { name });
  }
  expect(namesOf(await session.listOwn(Networks))).toEqual(names);
  expect(namesOf(await session.list(ServerGroups))).toEqual(expect.arrayContaining(['a', 'b', 'c']));
  expect(namesOf(await session.list(Images))).toEqual(['a', 'b', 'blank', 'c', 'cloud-image']);
  expect(await session.list(Flavors)).toHaveLength(4);
  for (const service of ['neutron', 'glance', 'nova'])
    expect(count(front, RegExp(`${service}.*marker`))).toBeGreaterThan(0);

  front.spoil(/networks.*marker/, 1, async ({ path }, pass) => {
    await project.call('neutron', 'DELETE', `networks/${/marker=([\w-]+)/.exec(path)[1]}`);
    return pass();
  });
  expect(await session.listOwn(Networks)).toHaveLength(5);
});

describe('a cloud that falters', () => {
  const hangUp = (_, pass) => pass().then(() => undefined);
  const gateway = async (_, pass) => (await pass()) && { status: 504, body: '<html><h1>Gateway Time-out</h1></html>' };

  test('a read is tried again', async () => {
    const { session, front } = await connect();
    for (const how of [hangUp, gateway]) {
      front.spoil(/flavors/, 1, how);
      expect(await session.list(Flavors)).toHaveLength(4);
    }
  });

  test.each([
    ['hangs up', hangUp, /no answer from/, 60],
    ['times out at its gateway', gateway, /: Gateway Time-out \(HTTP 504\)$/, 60],
    ['stays silent', (_, pass) => pass().then(() => new Promise((end) => setTimeout(end, 3500))), /timed out/, 3],
  ])('a create is never sent twice when it %s', async (name, how, message, api_timeout) => {
    const { session, front } = await connect({ api_timeout });
    front.spoil(/POST neutron/, 1, how);
    await expect(session.create(Networks, { name })).rejects.toThrow(message);
    expect(front.writes).toHaveLength(1);
  });

  test('a create that was turned away is sent again', async () => {
    const { session, front } = await connect();
    front.spoil(/POST neutron/, 2, () => ({ status: 429 }));
    await session.create(Networks, { name: 'patient' });
    expect(await project.own('networks', { name: 'patient' })).toHaveLength(1);
  });

  test("only the service's own 404 means that something is gone", async () => {
    const { session, front } = await connect();
    const id = '00000000-0000-4000-8000-000000000000';
    expect(await session.get(Servers, id)).toBeUndefined();
    front.spoil(/servers/, 1, () => ({ status: 404, body: 'default backend - 404' }));
    await expect(session.get(Servers, id)).rejects.toThrow('default backend - 404');
    front.spoil(/servers/, 1, () => ({ status: 200, body: '<html>Sign in to the guest network</html>' }));
    await expect(session.list(Servers)).rejects.toThrow('did not answer as Nova does');
  });
});
