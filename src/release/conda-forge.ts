import { access, constants, copyFile, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { execa } from 'execa';
import { withoutCredentials } from './credentials.ts';
import { type Order, PROGRAMS, unavailable } from './programs.ts';

const ETCD_PACKAGE = 'etcd=3.4';
/** Where, in the user's home, micromamba finds its settings for mirrors, proxies and logins. */
const SETTINGS = ['.condarc', '.mambarc', '.mamba', '.config', '.netrc'];

/** The micromamba on the PATH. conda-forge builds Kubernetes for x64 alone, so elsewhere it is of no use. */
export async function findMicromamba(): Promise<string | undefined> {
  if (process.arch !== 'x64') return undefined;
  for (const folder of (process.env.PATH ?? '').split(delimiter).filter(isAbsolute)) {
    const path = join(folder, 'micromamba');
    const executable = await access(path, constants.X_OK).then(
      () => true,
      () => false,
    );
    if (executable) return path;
  }
  return undefined;
}

/** micromamba's first error with the lines that explain it, without the retries before it and the advice after it. */
function complaintIn(stderr: string): string {
  const lines = stderr.trim().split('\n');
  const first = lines.findIndex((line) => /^(error|critical)\b/.test(line));
  return (first < 0 ? lines.slice(-4) : lines.slice(first, first + 4)).join('\n');
}

/** micromamba checks each package against the channel's checksums. */
export async function installFromCondaForge(micromamba: string, order: Order): Promise<void> {
  const { release, into, scratch, log, signal } = order;
  log.info(`Fetching Kubernetes ${release.version}, etcd and CoreDNS from conda-forge (once; they are then cached)...`);
  await Promise.all(SETTINGS.map((name) => symlink(join(homedir(), name), join(scratch, name))));
  const prefix = join(scratch, 'environment');
  const places = ['--root-prefix', join(scratch, 'root'), '--prefix', prefix];
  const packages = [
    `kubernetes-server==${release.version}`,
    `kubernetes-node==${release.version}`,
    ETCD_PACKAGE,
    'coredns>=1.8.4',
  ];
  const result = await execa(
    micromamba,
    ['create', '--yes', ...places, '--override-channels', '--channel', 'conda-forge', ...packages],
    {
      // A home of its own keeps the packages, and the record of this passing environment, out of the user's.
      env: { HOME: scratch, XDG_CACHE_HOME: scratch, CONDA_PKGS_DIRS: join(scratch, 'packages') },
      stdin: 'ignore',
      cancelSignal: signal,
      killSignal: 'SIGKILL',
      // Its clean-up would end this process at Ctrl-C, before the scratch folder is removed.
      cleanup: false,
      reject: false,
    },
  );
  if (result.failed) {
    const said = complaintIn(result.stderr) || (result.shortMessage ?? '');
    throw unavailable(
      'CondaForgeFailed',
      `micromamba could not install ${packages.join(', ')} from conda-forge: ${withoutCredentials(said)}`,
      "Check that micromamba can reach conda-forge. Or take it off the PATH to use the projects' own downloads, or name a folder that holds the programs with --bin-dir.",
    );
  }
  await Promise.all(PROGRAMS.map((program) => copyFile(join(prefix, 'bin', program), join(into, program))));
}
