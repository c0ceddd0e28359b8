import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { ENTRY } from './measure.mjs';

/** No name resolves, so the browser reaches nothing but loopback. */
export async function withBrowser(work) {
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args });
  return work(browser).finally(() => browser.close());
}

/** In a new profile, so that nothing is cached. */
export async function inNewPage(browser, work) {
  const page = await browser.newPage();
  return work(page).finally(() => page.close());
}

export async function withConsole(args, work, env) {
  const command = execa(process.execPath, [ENTRY, 'console', '--port=0', ...args], { reject: false, env });
  try {
    const [line] = await once(createInterface(command.stdout), 'line');
    return await work(line.split(' ').at(-1));
  } finally {
    command.kill();
    await command;
  }
}
