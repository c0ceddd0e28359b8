// Installs the locked dependencies if they are missing or out of date, then builds.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modified('node_modules/.package-lock.json') < modified('package-lock.json')) {
  execFileSync('npm', ['ci', '--include=dev', '--ignore-scripts'], { stdio: ['ignore', 2, 2] });
}
await import('./build.mjs');
