// Starts or stops a real Ironic with servers to develop against, as root: node test/baremetal/bed.mjs start|stop
import { resolve } from 'node:path';
import { build } from 'esbuild';

process.chdir(resolve(import.meta.dirname, '../..'));
const [entry, outfile] = ['test/baremetal/bed/control.ts', resolve('.cache/baremetal/control.mjs')];
await build({ entryPoints: [entry], outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
const { describeBed, startBed, stopBed } = await import(outfile);

if (process.argv[2] === 'start') {
  await startBed();
  console.log(describeBed());
} else if (process.argv[2] === 'stop') {
  await stopBed();
} else {
  console.error('usage: node test/baremetal/bed.mjs start|stop');
  process.exitCode = 2;
}
