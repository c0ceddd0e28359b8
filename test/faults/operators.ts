import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { entryFile, selfCommand } from '../../src/system/self.ts';
import { ENTRY } from '../support/cli.ts';

/** An entry file that is Slipway in all but `slipway operator`, which idles. A cluster made with it leaves that to us. */
export function entryWithoutOperators(root) {
  const entry = join(root, 'no-operators', 'slipway.mjs');
  mkdirSync(dirname(entry));
  const real = JSON.stringify(pathToFileURL(ENTRY));
  writeFileSync(
    entry,
    `if (process.argv[2] === 'operator') setInterval(() => {}, 2 ** 30); else await import(${real});`,
  );
  return entry;
}

/** The entry file of a copy of the bundle, in which the one piece of code that matches has been replaced. */
export function entryWithBug(root, { code, replacement }) {
  const copy = join(root, 'planted');
  cpSync(dirname(ENTRY), copy, { recursive: true });
  const files = readdirSync(copy).filter((name) => name.endsWith('.js'));
  const found = files.map((name) => join(copy, name)).filter((file) => code.test(readFileSync(file, 'utf8')));
  if (found.length !== 1) throw new Error(`${found.length} files of the bundle match ${code}`);
  writeFileSync(found[0], readFileSync(found[0], 'utf8').replace(code, replacement));
  return join(copy, 'slipway.js');
}

/** Runs a cluster's operators as its supervisor would, but starts them again without any delay. */
export class Operators {
  entry = ENTRY;
  /** The process that runs now. */
  current;
  starts = 0;
  #running;
  #stopped = false;

  constructor({ root, dir }, onCrash) {
    this.root = root;
    this.logFile = join(root, 'operators.log');
    this.platform = join(dir, 'state', 'platform');
    this.onCrash = onCrash;
  }

  start(connection) {
    writeFileSync(join(this.root, 'connection.json'), JSON.stringify(connection), { mode: 0o600 });
    this.#running = this.#keepRunning();
  }

  async #keepRunning() {
    const log = openSync(this.logFile, 'a');
    const { command, args } = selfCommand(['operator', '--supervised=connection.json', `--platform=${this.platform}`]);
    while (!this.#stopped) {
      const own = args.map((arg) => (arg === entryFile() ? this.entry : arg));
      this.current = spawn(command, own, { cwd: this.root, stdio: ['ignore', log, log] });
      this.starts++;
      await once(this.current, 'exit');
      if (!this.current.killed) this.onCrash(`the operators ended by themselves: ${this.log().at(-1)}`);
    }
  }

  log() {
    return readFileSync(this.logFile, 'utf8').trim().split('\n');
  }

  async stop() {
    this.#stopped = true;
    this.current?.kill('SIGKILL');
    await this.#running;
  }
}
