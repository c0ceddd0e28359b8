// Each view of the console, from opening its link in a new profile until it shows its content.
import { inNewPage, withBrowser, withConsole } from '../browser.mjs';
import { timed } from '../measure.mjs';
import * as input from './inputs.mjs';

const VIEWS = {
  'overview, 100 machines': ['/', '.cause'],
  'machines, 100': ['/machines', 'main tbody tr'],
  'operators, 100 machines': ['/operators', 'main tbody tr'],
  'upgrade, 100 machines': ['/upgrade', 'main h2'],
  'timeline, 2,000 intervals': ['/timeline', 'main tbody tr'],
  'CI search, 50 runs, the first': ['/ci?search=web-3+did', 'main tbody tr'],
  'CI search, 50 runs, again': ['/ci?search=web-3+did', 'main tbody tr'],
};

export default function timeAll(home, factor) {
  const paths = [input.capture(home, 100 * factor), input.intervals(home, 2000 * factor)];
  const args = [...paths, '--runs', input.runs(home, 50 * factor)];
  return withBrowser(async (browser) => {
    const start = performance.now();
    const timeViews = async (url) => {
      const seconds = { 'console, to start': (performance.now() - start) / 1000 };
      for (const [view, [path, selector]] of Object.entries(VIEWS)) {
        const show = async (page) => {
          await page.goto(url + path, { waitUntil: 'commit' });
          await page.waitForFunction((wanted) => document.querySelector(wanted), selector);
        };
        seconds[`console ${view}`] = await inNewPage(browser, (page) => timed(() => show(page)));
      }
      return seconds;
    };
    return withConsole(args, timeViews, { SLIPWAY_CACHE_DIR: home });
  });
}
