// Times every command and console view on a small input and on a tenfold one, and prints how the time grows.
//   PART   only one of PARTS
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const PARTS = process.env.PART ? [process.env.PART] : ['files', 'views', 'cluster', 'rehearsal', 'hosts'];

export default async function tenfold() {
  for (const part of PARTS) {
    const { default: timeAll } = await import(`./tenfold/${part}.mjs`);
    const sizes = [];
    for (const factor of [1, 10]) {
      const home = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
      sizes.push(await timeAll(home, factor).finally(() => rmSync(home, { recursive: true, force: true })));
    }
    const [small, large] = sizes;
    for (const [work, seconds] of Object.entries(small)) {
      const growth = (large[work] / seconds).toFixed(1);
      console.log(
        `${work}: ${seconds.toFixed(2)} s, tenfold ${large[work].toFixed(2)} s, growth ${growth} (at most 10)`,
      );
    }
  }
}
