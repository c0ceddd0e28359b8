// The console in Chromium, over a real API server that holds MACHINES Machines and as many Nodes. No controller runs.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { execa } from 'execa';
import pMap from 'p-map';
import pRetry from 'p-retry';
import { chromium } from 'playwright-core';
import { ENTRY, sideBySide, timed } from './measure.mjs';

const MACHINES = Number(process.env.MACHINES ?? 1000);
const RUNS = Number(process.env.RUNS ?? 5);

/** The tests' own fixtures, which are TypeScript. */
async function loadFixtures(dir) {
  const files = ['test/support/api-server', 'test/support/cluster-objects', 'src/api/crds', 'src/api/resources'];
  const outfile = join(dir, 'fixtures.mjs');
  const stdin = { contents: files.map((file) => `export * from './${file}.ts';`).join('\n'), resolveDir: '.' };
  const banner = { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" };
  const define = { __filename: 'import.meta.url' };
  await build({ stdin, outfile, banner, define, bundle: true, platform: 'node', format: 'esm', logLevel: 'error' });
  return import(outfile);
}

async function populate(client, { Cluster, customResourceDefinitions, Crds, Machines, Namespaces, Nodes }) {
  await client.apply(Namespaces, { metadata: { name: 'openshift-machine-api' } });
  for (const crd of customResourceDefinitions()) await client.apply(Crds, crd);
  await pRetry(() => client.list(Machines), { minTimeout: 200 });
  const add = async (resource, { status, ...object }) => {
    delete object.metadata.creationTimestamp;
    await client.apply(resource, object);
    await client.patch(resource, object.metadata, { status }, 'status');
  };
  const { objects } = new Cluster({ workers: MACHINES - 3 });
  for (const resource of [Nodes, Machines]) {
    const own = objects.filter(({ kind }) => kind === resource.kind);
    await pMap(own, (object) => add(resource, object), { concurrency: 32 });
  }
}

async function withConsole(kubeconfig, work) {
  const command = execa(process.execPath, [ENTRY, 'console', '--port=0', '--kubeconfig', kubeconfig], {
    reject: false,
  });
  try {
    const [line] = await once(createInterface(command.stdout), 'line');
    return await work(line.split(' ').at(-1));
  } finally {
    command.kill();
    await command;
  }
}

/** Playwright's own waits back off, which would add up to half a second. */
function showing(page, selector, words) {
  return page.waitForFunction(
    ([at, text]) => document.querySelector(at)?.textContent.includes(text),
    [selector, words],
  );
}

async function measure({ client, kubeconfig }, { Nodes, condition }, browser) {
  /** In a new profile, so that nothing is cached. */
  const inNewPage = async (work) => {
    const page = await browser.newPage();
    return work(page).finally(() => page.close());
  };
  const verdict = async (page, url) => {
    await page.goto(`${url}/machines`, { waitUntil: 'commit' });
    await showing(page, '.verdict', `${MACHINES - 3} workers are Ready`);
  };
  const setReady = (status) =>
    client.patch(Nodes, { name: 'worker-7' }, { status: { conditions: [condition('Ready', status)] } }, 'status');
  const change = async (page, url) => {
    await verdict(page, url);
    const seconds = await timed(() =>
      Promise.all([setReady('False'), showing(page, '[aria-current=step]', 'Not Ready')]),
    );
    await setReady('True');
    return seconds;
  };
  const fromStart = async (page) => {
    const start = performance.now();
    return withConsole(kubeconfig, async (url) => (await verdict(page, url), (performance.now() - start) / 1000));
  };

  const [cold] = await sideBySide(RUNS, [() => inNewPage(fromStart)]);
  const [shown, changed] = await withConsole(kubeconfig, (url) =>
    sideBySide(RUNS, [
      () => inNewPage((page) => timed(() => verdict(page, url))),
      () => inNewPage((page) => change(page, url)),
    ]),
  );
  console.log(`console, ${MACHINES} machines: the verdict in ${shown.toFixed(3)} s (target 1)`);
  console.log(`console, ${MACHINES} machines: a change in ${changed.toFixed(3)} s (target 1)`);
  console.log(`console, ${MACHINES} machines: from the command's start to the verdict in ${cold.toFixed(3)} s`);
}

export default async function webConsole() {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  const fixtures = await loadFixtures(dir).finally(() => rmSync(dir, { recursive: true }));
  const server = await fixtures.startApiServer();
  try {
    await populate(server.client, fixtures);
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
    const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args });
    await measure(server, fixtures, browser).finally(() => browser.close());
  } finally {
    await server.stop();
  }
}
