import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { ClusterOperators, Machines } from '../../src/api/resources.ts';
import { localConfig, testCluster } from '../support/cluster.ts';
import { clusterConsole, startConsole } from '../support/console.ts';
import { barriers, rowOf, textOf, useBrowser, visit } from './browser.ts';

const open = useBrowser();
const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';

test('follows an install with a missing worker, to its repair and through a lost API server', async () => {
  const faults = [{ kind: 'never-joins', pool: 'worker', count: 1 }];
  const cluster = testCluster(localConfig({ masters: 1, workers: 2, local: { faults } }));
  const install = cluster.run('create', 'cluster');
  await expect.poll(() => cluster.client().catch(() => undefined)).toBeDefined();
  const local = await startConsole(['--dir', cluster.dir]);
  const page = await open(local.url);
  const verdict = page.locator('.verdict');

  await textOf(verdict).toBe('Progressing 1 of 2 workers are Ready (simulated nodes)');
  await textOf(page.getByRole('heading', { level: 3 })).toBe('MachineNeverJoined');
  await page.getByRole('link', { name: /^Machine / }).click();
  const name = new URL(page.url()).searchParams.get('filter');
  await textOf(page.getByRole('cell')).toBe(
    'Running | Provisioned | Never requested | Not reached | MachineNeverJoined',
  );
  await textOf(page.locator('[data-label=Certificate] [aria-current=step]')).toBe('Never requested');
  expect(await barriers(page)).toEqual([]);

  const client = await cluster.client();
  await client.delete(Machines, { namespace: MACHINE_NAMESPACE, name });
  await textOf(verdict).toMatch(/^Healthy 1 master and 2 workers are Ready/);
  expect((await install).exitCode).toBe(0);
  await visit(page, 'Timeline');
  await textOf(rowOf(page, name)).toContain('Provisioned');

  const conditions = [
    { type: 'Available', status: 'False', message: MARKUP, lastTransitionTime: '2020-01-01T00:00:00Z' },
  ];
  await client.create(ClusterOperators, { metadata: { name: 'guest' }, spec: {} });
  await client.patch(ClusterOperators, { name: 'guest' }, { status: { conditions } }, 'status');
  for (const view of ['Timeline', 'Overview', 'Operators']) {
    await visit(page, view);
    await textOf(page.locator('.view')).toContain(MARKUP);
    expect(await page.locator('img, b').count()).toBe(0);
  }

  // A server that hangs closes no watch.
  const { pid } = cluster.processes().find((daemon) => daemon.name === 'kube-apiserver');
  process.kill(pid, 'SIGSTOP');
  await textOf(page.getByRole('alert'))
    .toContain('The cluster cannot be read')
    .finally(() => process.kill(pid, 'SIGCONT'));
  await textOf(page.getByRole('banner')).toContain('Live');

  await cluster.run('stop');
  await textOf(verdict).toContain('The API server does not answer');
  await textOf(page.getByRole('alert')).toMatch(/stale.* are as at \d{4}-/);
  await textOf(rowOf(page, 'guest')).toContain('Unavailable');
  expect(await barriers(page)).toEqual([]);
});

test("the cluster's own console asks for a login, and then shows the view that was asked for", async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 1 }));
  await cluster.create();
  const { url, passwordFile } = await clusterConsole(cluster);
  // The certificate is verified in the cluster suite. Chromium would need it in the user's own store.
  const page = await open(`${url}/machines?filter=worker`, { ignoreHTTPSErrors: true });
  const logIn = async (password) => {
    await page.getByLabel('Password').fill(password);
    await page.keyboard.press('Enter');
  };
  await logIn('wrong');
  await textOf(page.getByRole('alert')).toBe('The user or password is wrong.');
  expect(await barriers(page)).toEqual([]);
  await logIn(`${readFileSync(passwordFile, 'utf8')} `);
  await textOf(page.getByRole('cell')).toBe('Running | Running | Issued | Ready');
  expect(await page.evaluate(() => document.cookie)).toBe('');

  await page.getByRole('button', { name: 'Log out' }).click();
  await textOf(page.getByRole('heading')).toBe('Log in to Slipway');
  await page.goto(`${url}/machines`);
  await textOf(page.getByRole('heading')).toBe('Log in to Slipway');
});

test('follows a live upgrade, by pool and node', async () => {
  const cluster = testCluster(localConfig({ masters: 1, workers: 2 }));
  await cluster.create('--release', '1.33.4');
  const page = await open(`${(await startConsole(['--dir', cluster.dir])).url}/upgrade`);
  const headings = page.getByRole('heading', { level: 3 });
  await textOf(headings).toBe('1.33.4 | Pool master Updated | Pool worker Updated');
  // A stage can be over before a poll sees it, so the page itself keeps all that it has shown.
  const shown = await page.evaluateHandle(() => {
    const texts = new Set();
    const note = () => document.querySelectorAll('h3, [data-label=Stage]').forEach((one) => texts.add(one.textContent));
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, characterData: true });
    return texts;
  });

  const { exitCode, all } = await cluster.run('upgrade', '--to', '1.34.3');
  expect(exitCode, all).toBe(0);
  await textOf(headings).toBe('1.34.3 | Pool master Updated | Pool worker Updated');
  await textOf(page.locator('[data-label=Stage]')).toBe('Updated | Updated | Updated');
  await textOf(rowOf(page, '1.34.3')).toContain('Completed');
  await textOf(page.getByRole('heading', { level: 1 })).toBe('Healthy');
  const seen = await shown.evaluate((texts) => [...texts]);
  expect(seen).toEqual(expect.arrayContaining(['Updating to 1.34.3', 'Pool worker Updating', 'Pending']));
  expect(seen.join()).toMatch(/(^|,)(Draining|Updating|Rebooting)(,|$)/);

  await visit(page, 'Timeline');
  await textOf(rowOf(page, 'version')).toContain('from 1.33.4 to 1.34.3');
  await textOf(rowOf(page, /worker/)).toMatch(/Update.*Cordoned/);
  expect(await barriers(page)).toEqual([]);
});
