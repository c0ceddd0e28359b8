import { setMaxListeners } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { CONSOLE_SECRET, INGRESS_CA } from '../../src/api/names.ts';
import { ConfigMaps, Secrets } from '../../src/api/resources.ts';
import { liveFeed } from '../../src/console/server/live.ts';
import { probeConsole } from '../../src/install/console-probe.ts';
import { Client } from '../../src/kube/client.ts';
import { loadKubeconfig } from '../../src/kube/kubeconfig.ts';
import { createAuthority } from '../../src/pki/certificates.ts';
import { localConfig, TestCluster } from '../support/cluster.ts';
import { clusterConsole, firstScene } from '../support/console.ts';

setMaxListeners(0);
const cluster = new TestCluster(localConfig({ masters: 1, workers: 1 }));
let client;
let web;
let output;

beforeAll(async () => {
  output = (await cluster.create()).all;
  [client, web] = await Promise.all([cluster.client(), clusterConsole(cluster)]);
});
afterAll(() => cluster.dispose());

/** Nothing but a console watches Events. */
async function eventWatches() {
  const metrics = await client.text('/metrics');
  const counts = metrics.matchAll(/^apiserver_longrunning_requests\{.*resource="events".*verb="WATCH".* (\d+)$/gm);
  return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
}

test('a request without a login gets the login page or /health, and starts no watch', async () => {
  const loginPage = await (await web.ask('/')).body.text();
  expect(loginPage).toContain('type="password"');
  const cookie = (await web.logIn()).replace(/=\d/, '=9');
  for (const path of ['/machines', '/api/scene', '/api/search?search=x', '/console.js', '/health/', '/nothing']) {
    for (const options of [{}, { cookie }, { method: 'DELETE' }]) {
      const { statusCode, body } = await web.ask(path, options);
      expect([path, statusCode, await body.text()]).toEqual([path, 401, loginPage]);
    }
  }
  expect(await web.status('/health')).toBe(200);
  expect([await web.logIn('wrong'), await web.logIn(''), await web.logIn(undefined, 'admin')]).toEqual(
    Array(3).fill(undefined),
  );
  expect(await web.status('/', { method: 'POST', body: 'x'.repeat(5000) })).toBe(413);
  await expect(fetch(web.url.replace('https:', 'http:'))).rejects.toThrow('fetch failed');
  expect(await eventWatches()).toBe(0);
});

test('watches end a while after the last viewer has left, and start again for the next', async () => {
  const life = new AbortController();
  onTestFinished(() => life.abort());
  const feed = liveFeed(await loadKubeconfig([cluster.kubeconfig]), 'while-viewed', life.signal);
  for (let visit = 0; visit < 2; visit++) {
    const changes = feed.changes(false, life.signal);
    await expect.poll(async () => (await changes.next()).value).toContain('"verdict":"healthy"');
    await expect.poll(eventWatches).toBeGreaterThan(0);
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    await changes.return();
    vi.advanceTimersByTime(120_000).useRealTimers();
    await expect.poll(eventWatches).toBe(0);
  }
});

test('a login shows the cluster, with nothing forbidden to the console', async () => {
  const { body } = await web.ask('/api/scene', { cookie: await web.logIn() });
  expect((await firstScene(body)).report).toMatchObject({ verdict: 'healthy', unchecked: [] });
});

test('the password is in its own file and nowhere else', async () => {
  const password = readFileSync(web.passwordFile, 'utf8');
  expect(password).toMatch(/^\w{5}(-\w{5}){3}$/);
  expect(statSync(web.passwordFile).mode & 0o777).toBe(0o600);
  const holders = readdirSync(cluster.dir, { recursive: true })
    .map((file) => join(cluster.dir, file))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(password));
  expect(holders).toEqual([web.passwordFile]);
  const { data } = await client.get(Secrets, CONSOLE_SECRET);
  expect(output + Object.values(data).map(atob).join()).not.toContain(password);
});

test("the console's key does not open the API server", async () => {
  const { data } = await client.get(Secrets, CONSOLE_SECRET);
  const { server, ca } = await loadKubeconfig([cluster.kubeconfig]);
  const asConsole = new Client({ server, ca, cert: atob(data['tls.crt']), key: atob(data['tls.key']) });
  await expect(asConsole.request('GET', '/api').finally(asConsole.close)).rejects.toMatchObject({ status: 401 });
});

test("the installer's probe refuses a certificate of another authority", async () => {
  await client.patch(ConfigMaps, INGRESS_CA, { data: { 'ca-bundle.crt': (await createAuthority('other')).cert } });
  expect(await probeConsole(client, new AbortController().signal)).toMatchObject({
    state: 'failed',
    reason: expect.stringContaining('certificate'),
  });
});

test('a login outlives `start`, but not a new password; `destroy` removes the password', async () => {
  const [cookie, oldPassword] = [await web.logIn(), readFileSync(web.passwordFile, 'utf8')];
  expect((await cluster.run('start')).exitCode).toBe(0);
  expect(await web.status('/', { cookie })).toBe(200);
  rmSync(web.passwordFile);
  expect((await cluster.run('start')).exitCode).toBe(0);
  await expect.poll(() => web.status('/', { cookie })).toBe(401);
  expect(await web.logIn(oldPassword)).toBeUndefined();
  expect(await web.status('/', { cookie: await web.logIn() })).toBe(200);
  await cluster.run('destroy', 'cluster');
  expect(existsSync(join(cluster.dir, 'auth'))).toBe(false);
});
