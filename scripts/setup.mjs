// Installs the locked dependencies if they are missing or out of date, then builds.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

const installed = modified('node_modules/.package-lock.json');
if (installed < modified('package-lock.json')) {
  // PatternFly is 50,000 files, which `npm ci` would delete and unpack again for any change of the lock.
  const command = installed ? ['install', '--no-save'] : ['ci'];
  execFileSync('npm', [...command, '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
