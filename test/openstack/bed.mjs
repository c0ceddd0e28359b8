// Starts or stops a real OpenStack to develop against, as root: node test/openstack/bed.mjs start|stop
import { resolve } from 'node:path';
import { build } from 'esbuild';

process.chdir(resolve(import.meta.dirname, '../..'));
const [entry, outfile] = ['test/openstack/bed/control.ts', resolve('.cache/openstack/control.mjs')];
await build({ entryPoints: [entry], outfile, bundle: true, packages: 'external', platform: 'node', format: 'esm' });
const { bedState, startBed, stopBed } = await import(outfile);

if (process.argv[2] === 'start') {
  await startBed();
  const { root, namespace, clouds } = bedState();
  console.log(`OpenStack is up, with its logs in ${root}. To work in its network:`);
  console.log(`  OS_CLIENT_CONFIG_FILE=${clouds} OS_CLOUD=openstack nsenter --net=${namespace} bash`);
} else if (process.argv[2] === 'stop') {
  await stopBed();
} else {
  console.error('usage: node test/openstack/bed.mjs start|stop');
  process.exitCode = 2;
}
