import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { mustGather, rebootIntervals, updatingCluster } from '../support/captures.ts';
import { junit, writeRun } from '../support/ci-runs.ts';
import { scratch, slipway, slipwayJson } from '../support/cli.ts';
import { startConsole } from '../support/console.ts';
import { tarOf, tree } from '../support/evidence.ts';
import { barriers, rowOf, textOf, useBrowser, visit } from './browser.ts';

const open = useBrowser();
const MARKUP = '<img src=x><script>alert(1)</script>';

function archive(cluster = updatingCluster()) {
  return join(tree({ 'must-gather.tar': tarOf(mustGather(cluster)) }), 'must-gather.tar');
}

test('shows a must-gather as diagnose judges it, with a link and no barrier in every view', async () => {
  const path = archive();
  const { report } = await slipwayJson(['diagnose', path]);
  const page = await open((await startConsole([path])).url);
  await textOf(page.locator('.verdict')).toBe(`Needs action ${report.summary}`);
  await textOf(page.getByRole('banner')).toContain('must-gather.tar, captured 2027-03-01 12:00:00 UTC Snapshot');
  for (const { message, remedy, evidence } of report.causes)
    for (const words of [message, remedy, evidence[0].text]) await textOf(page.locator('.cause')).toContain(words);
  expect(await barriers(page)).toEqual([]);

  const views = {
    Machines: ['worker-5', 'Provisioned Provisioned Request pending Not reached CsrPending'],
    Operators: ['machine-config', 'Progressing'],
    Upgrade: ['worker-2', 'Rebooting'],
    Timeline: ['worker-2', 'NotReady'],
  };
  for (const [view, [row, words]] of Object.entries(views)) {
    await visit(page, view);
    await page.reload();
    await textOf(rowOf(page, row)).toContain(words);
    await textOf(page.locator('[aria-current=page]')).toBe(view);
    expect(await barriers(page)).toEqual([]);
  }
  await page.goBack();
  await textOf(page.getByRole('table', { name: 'pool worker' }).locator('[data-label=Stage]')).toMatch(
    /^(?=.*Degraded)(?=.*Draining)(?=.*Rebooting).*Pending \| Updated$/,
  );
  expect(await page.getByRole('progressbar', { name: 'nodes of worker' }).getAttribute('aria-valuetext')).toBe(
    '1 of 5',
  );
});

test('works by keyboard alone, and follows the theme', async () => {
  const page = await open((await startConsole([archive()])).url);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.locator('.verdict').waitFor();
  await press('Tab', 'Tab', 'Tab', 'Enter', 'Tab');
  await page.keyboard.type('request pending');
  await textOf(page.getByRole('rowheader')).toBe('worker-5 worker');
  expect(page.url()).toContain('/machines?filter=request+pending');
  await press('Tab', 'Enter');
  await textOf(page.locator(`${new URL(page.url()).hash} h3`)).toBe('CsrPending');

  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await ground();
  await page.emulateMedia({ colorScheme: 'dark' });
  expect(await ground()).not.toBe(light);
});

test('says that it is stale while its server is gone, and catches up by itself', async () => {
  const path = archive();
  const first = await startConsole([path]);
  const page = await open(first.url);
  await textOf(page.getByRole('heading', { level: 1 })).toBe('Needs action');
  expect((await first.stop()).exitCode).toBe(0);
  await textOf(page.getByRole('heading', { level: 1 })).toBe('Last known: Needs action');
  await textOf(page.getByRole('alert')).toContain("The console's server does not answer");
  await startConsole([path, `--port=${new URL(first.url).port}`]);
  await textOf(page.getByRole('alert')).toBe('');
});

test('sets blips against reboots, and zooms by drag, key and link', async () => {
  const { url } = await startConsole(['-'], { input: rebootIntervals() });
  const page = await open(`${url}/timeline`);
  const lanes = page.locator('.lane');
  const ALL = 'etcd | dns | master-0 | master-1 | master-2';
  await textOf(lanes).toBe(ALL);
  await textOf(rowOf(page, /etcd|dns/).locator('[data-label="During reboot of"]')).toBe('master-1 |');
  expect(await barriers(page)).toEqual([]);

  const [blip, band] = await Promise.all(
    ['.track .degraded', '.bands .reboot >> nth=1'].map((at) => page.locator(at).boundingBox()),
  );
  expect([blip.x > band.x, blip.x + blip.width < band.x + band.width]).toEqual([true, true]);
  await page.mouse.move(band.x, blip.y);
  await page.mouse.down();
  await page.mouse.move(band.x + band.width, blip.y);
  await page.mouse.up();
  await textOf(lanes).toBe('etcd | master-1');
  await page.reload();
  await textOf(lanes).toBe('etcd | master-1');

  await page.getByRole('group', { name: 'Chart' }).press('0');
  await textOf(lanes).toBe(ALL);
  await page.keyboard.press('+');
  await textOf(lanes).toBe('etcd | master-1 | master-2');
  await page.getByRole('button', { name: 'Show all' }).click();
  await rowOf(page, 'dns').getByRole('link').click();
  await textOf(lanes).toBe('dns');
});

test('searches CI runs, with impact by job and over time', async () => {
  const runs = scratch();
  const failing = { 'junit.xml': junit(['pods start', `100%41 lost ${MARKUP}`]) };
  writeRun(runs, 'e2e-aws/1', failing, { hoursAgo: 1 });
  writeRun(runs, 'e2e-aws/2', {}, { hoursAgo: 5, result: 'SUCCESS' });
  writeRun(runs, 'e2e-gcp/1', failing, { hoursAgo: 9 });
  writeRun(runs, 'e2e-gcp/2', failing, { hoursAgo: 100 });
  const page = await open((await startConsole(['--runs', runs], { env: { SLIPWAY_CACHE_DIR: scratch() } })).url);
  const search = async (pattern) => {
    await page.getByLabel('Regular expression').fill(pattern);
    await page.keyboard.press('Enter');
  };
  await search('\\d+%41 lost');
  await textOf(page.getByRole('status')).toBe('2 of 3 runs match (67%), in 2 jobs. Left out by age: 1.');
  await textOf(page.getByRole('cell')).toBe('1 | 1 | 1 | 100% | 2 | 1 | 1 | 50%');
  expect(await page.getByRole('img', { name: '1 of 1 run match' }).count()).toBe(2);
  await rowOf(page, 'e2e-aws').getByText('Matches').click();
  await textOf(rowOf(page, 'e2e-aws')).toContain(
    'e2e-aws (all) - 2 runs, 50% failed, 100% of failures match = 50% impact',
  );
  await textOf(rowOf(page, 'e2e-aws').locator('mark')).toBe(`100%41 lost ${MARKUP}`);
  expect(await barriers(page)).toEqual([]);

  await search('(');
  await textOf(page.getByRole('alert')).toContain('cannot search for "("');
  await page.goBack();
  await textOf(page.getByRole('status')).toContain('2 of 3 runs');
  expect(await page.getByLabel('Regular expression').inputValue()).toBe('\\d+%41 lost');
});

test('the HTML report has the same views, with no script and nothing to load', async () => {
  const cluster = updatingCluster().setCondition('ClusterOperator', 'etcd', 'Degraded', 'True', {
    message: `${MARKUP} \u001b[2J\u202e`,
  });
  const { stdout } = await slipway(['diagnose', archive(cluster), '-o', 'html']);
  expect(stdout.replaceAll('\n', '')).not.toMatch(/<script|<link|<img|url\((?!["']?data:)|[\p{Cc}\u202e]/u);
  const url = String(pathToFileURL(join(tree({ 'report.html': stdout }), 'report.html')));
  const page = await open(url, { javaScriptEnabled: false });
  await textOf(page.getByRole('navigation')).toBe('Overview Machines Operators Upgrade Timeline');
  await textOf(rowOf(page, 'worker-5', '#machines')).toContain('Request pending');
  await textOf(rowOf(page, 'etcd', '#operators')).toContain(MARKUP);
  expect(await page.locator('input, button').count()).toBe(0);
  expect(await barriers(await open(url))).toEqual([]);
});
