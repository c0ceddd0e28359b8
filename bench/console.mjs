// The console in Chromium, over a real API server that holds MACHINES Machines and as many Nodes. No controller runs.
import pMap from 'p-map';
import { IN_FLIGHT, installCrds, kit, withApiServer } from './bare-cluster.mjs';
import { inNewPage, withBrowser, withConsole } from './browser.mjs';
import { sideBySide, timed } from './measure.mjs';

const MACHINES = Number(process.env.MACHINES ?? 1000);
const RUNS = Number(process.env.RUNS ?? 5);

const { Cluster, condition, Machines, Nodes } = kit;

async function populate(client) {
  await installCrds(client, kit.customResourceDefinitions());
  const add = async (resource, { status, ...object }) => {
    delete object.metadata.creationTimestamp;
    await client.apply(resource, object);
    await client.patch(resource, object.metadata, { status }, 'status');
  };
  const { objects } = new Cluster({ workers: MACHINES - 3 });
  for (const resource of [Nodes, Machines]) {
    const own = objects.filter(({ kind }) => kind === resource.kind);
    await pMap(own, (object) => add(resource, object), IN_FLIGHT);
  }
}

/** Playwright's own waits back off, which would add up to half a second. */
function showing(page, selector, words) {
  return page.waitForFunction(
    ([at, text]) => document.querySelector(at)?.textContent.includes(text),
    [selector, words],
  );
}

async function measure({ client, kubeconfig }, browser) {
  const target = ['--kubeconfig', kubeconfig];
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
    return withConsole(target, async (url) => (await verdict(page, url), (performance.now() - start) / 1000));
  };

  const [cold] = await sideBySide(RUNS, [() => inNewPage(browser, fromStart)]);
  const [shown, changed] = await withConsole(target, (url) =>
    sideBySide(RUNS, [
      () => inNewPage(browser, (page) => timed(() => verdict(page, url))),
      () => inNewPage(browser, (page) => change(page, url)),
    ]),
  );
  console.log(`console, ${MACHINES} machines: the verdict in ${shown.toFixed(3)} s (target 1)`);
  console.log(`console, ${MACHINES} machines: a change in ${changed.toFixed(3)} s (target 1)`);
  console.log(`console, ${MACHINES} machines: from the command's start to the verdict in ${cold.toFixed(3)} s`);
}

export default function webConsole() {
  return withApiServer(async (server) => {
    await populate(server.client);
    await withBrowser((browser) => measure(server, browser));
  });
}
