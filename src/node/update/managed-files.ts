import { chmod, cp, lstat, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readJson, unlessMissing, writeJson, writeWhole } from '../../system/files.ts';
import { filesOf, type Ignition } from './ignition.ts';

interface Ledger {
  /** The config that the host is known to work with. */
  readonly settled: Ignition;
  /** Every path that a config has taken over. It is noted before it is written, so a crash cannot lose one. */
  readonly paths: readonly string[];
}

const EMPTY: Ledger = { settled: { files: [], units: [] }, paths: [] };

/** The files that MachineConfigs put on a host. What they replaced is put back when they go. */
export class ManagedFiles {
  readonly #root: string;
  readonly #ledger: string;
  readonly #originals: string;

  constructor(root: string, stateDir: string) {
    this.#root = root;
    this.#ledger = join(stateDir, 'ledger.json');
    this.#originals = join(stateDir, 'originals');
  }

  async settled(): Promise<Ignition> {
    return (await this.#read()).settled;
  }

  async settle({ files, units }: Ignition): Promise<void> {
    await writeJson(this.#ledger, { ...(await this.#read()), settled: { files, units } });
  }

  async write(ignition: Ignition): Promise<void> {
    const files = filesOf(ignition);
    const wanted = new Set(files.map(({ path }) => path));
    const { settled, paths } = await this.#read();
    if (wanted.size + paths.length === 0) return;
    const taken = new Set(paths);
    for (const path of wanted) if (!taken.has(path)) await this.#keepOriginal(path);
    await writeJson(this.#ledger, { settled, paths: [...new Set([...paths, ...wanted])] });

    const dropped = paths.filter((path) => !wanted.has(path));
    for (const path of dropped) await this.#restore(path);
    for (const { path, mode, content } of files) {
      const target = join(this.#root, path);
      await writeWhole(target, content, 0o600);
      await chmod(target, mode);
    }
    await writeJson(this.#ledger, { settled, paths: [...wanted] });
    for (const path of dropped) await rm(this.#originalOf(path), { force: true });
  }

  async #read(): Promise<Ledger> {
    return (await readJson<Ledger>(this.#ledger)) ?? EMPTY;
  }

  #originalOf(path: string): string {
    return join(this.#originals, path);
  }

  async #keepOriginal(path: string): Promise<void> {
    const existing = await unlessMissing(lstat(join(this.#root, path)));
    if (existing?.isDirectory()) throw new Error(`${path} is a folder on this host`);
    await rm(this.#originalOf(path), { force: true, recursive: true });
    await mkdir(this.#originals, { recursive: true, mode: 0o700 });
    if (existing) await cp(join(this.#root, path), this.#originalOf(path), { verbatimSymlinks: true });
  }

  async #restore(path: string): Promise<void> {
    const [target, original] = [join(this.#root, path), this.#originalOf(path)];
    await rm(target, { force: true });
    if (await unlessMissing(lstat(original))) await cp(original, target, { verbatimSymlinks: true });
  }
}
