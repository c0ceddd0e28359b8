import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Connection } from '../kube/connection.ts';
import { Exit, SlipwayError } from '../system/errors.ts';

export interface TargetOptions {
  readonly dir?: string;
  readonly kubeconfig?: string;
}

/** The cluster that a reading command is aimed at: the one named, or else `$KUBECONFIG` or `~/.kube/config`. */
export async function connectTo({ dir, kubeconfig }: TargetOptions): Promise<Connection> {
  const { loadKubeconfig } = await import('../kube/kubeconfig.ts');
  if (kubeconfig !== undefined) return loadKubeconfig([kubeconfig]);
  if (dir !== undefined) return loadKubeconfig([join(dir, 'auth', 'kubeconfig')]);
  const candidates = process.env.KUBECONFIG?.split(delimiter) ?? [join(homedir(), '.kube', 'config')];
  const paths = candidates.filter((path) => existsSync(path));
  if (paths.length > 0) return loadKubeconfig(paths);
  throw new SlipwayError('NoCluster', 'no cluster is named', {
    exit: Exit.usage,
    remedy: 'Pass --dir or --kubeconfig, or set KUBECONFIG.',
  });
}
