import { execFileSync } from 'node:child_process';
import { compare, ENTRY, sideBySide, timed } from './measure.mjs';

export default async function startup() {
  const node =
    (...args) =>
    () =>
      timed(() => execFileSync(process.execPath, args));
  compare('--help', await sideBySide(41, [node(ENTRY, '--help'), node('-e', '')]), 'empty Node', 2);
}
