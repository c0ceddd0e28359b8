import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';

export const WIDE = { width: 1280, height: 800 };
export const NARROW = { width: 360, height: 740 };

/** One Chromium for the file. Gives a function that opens a page, on which any script error or CSP breach fails the test. */
export function useBrowser() {
  let browser;
  beforeAll(async () => {
    // No name resolves, so the browser reaches nothing but loopback.
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
    browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args });
  });
  afterAll(() => browser?.close());
  return async (url, options = {}) => {
    const context = await browser.newContext({ viewport: WIDE, reducedMotion: 'reduce', ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security|Trusted/i.test(message.text()) && faults.push(message.text()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** Polls the text of whatever matches, with its white space made plain. */
export function textOf(locator) {
  return expect.poll(async () => (await locator.allInnerTexts()).join(' | ').replace(/\s+/g, ' ').trim());
}

export function rowOf(page, name, within = 'main') {
  return page
    .locator(within)
    .getByRole('row')
    .filter({ has: page.getByRole('rowheader', { name }) });
}

export function visit(page, view) {
  return page.getByRole('navigation').getByRole('link', { name: view }).click();
}

/** What axe finds, and whether the page scrolls sideways: light and wide, then dark and narrow. */
export async function barriers(page) {
  const found = [];
  await page.evaluate(axe.source);
  for (const { colorScheme, viewport } of [
    { colorScheme: 'dark', viewport: NARROW },
    { colorScheme: 'light', viewport: WIDE },
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.evaluate(() => document.getAnimations().forEach((animation) => animation.cancel()));
    // To preload, axe would fetch the style sheets, which the page's own policy forbids.
    const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ['violations'] }));
    found.push(
      ...violations.map(({ id, nodes }) => `${colorScheme}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    );
    if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth))
      found.push(`it scrolls sideways at ${viewport.width} pixels`);
  }
  return found;
}
