import type { Role } from '../plan.ts';
import { itemsOf, type Path } from './field-path.ts';
import type { Findings } from './findings.ts';
import type { InstallConfig, PlatformName, PoolConfig } from './schema.ts';
import { duplicate, forbidden, invalid, required, unsupported } from './wording.ts';

const DEFAULT_REPLICAS = 3;
const MAX_MASTERS = 5;
const MAX_WORKERS = 5000;

/** A pool as the file has it. One that the file leaves out has no settings. */
export interface PoolEntry {
  readonly role: Role;
  readonly path: Path;
  readonly config: PoolConfig;
  /** Undefined if the file's value was wrong, so that no check builds on a guess. */
  readonly replicas: number | undefined;
}
export type Pools = Readonly<Record<Role, PoolEntry>>;

function replicasFault(role: Role, replicas: number, platform: PlatformName | undefined): string | undefined {
  if (role === 'worker') return replicas > MAX_WORKERS ? `must be no more than ${MAX_WORKERS}` : undefined;
  if (replicas === 0) return 'number of control plane replicas must be positive';
  const allowed = replicas <= MAX_MASTERS && !(platform === 'local' && replicas === 4);
  return allowed ? undefined : 'number of control plane replicas must be 1, 3 or 5';
}

function readPool(
  role: Role,
  path: Path,
  config: PoolConfig,
  platform: PlatformName | undefined,
  findings: Findings,
): PoolEntry {
  for (const other of Object.keys(config.platform ?? {}).filter((name) => platform && name !== platform)) {
    findings.refuse(
      [...path, 'platform', other],
      invalid(other, `cannot specify "${other}" for machine pool when cluster is using "${platform}"`),
    );
  }
  const { replicas = DEFAULT_REPLICAS } = config;
  const fault = replicasFault(role, replicas, platform);
  if (fault) findings.error([...path, 'replicas'], invalid(replicas, fault));
  return { role, path, config, replicas: fault || findings.isUnreadable([...path, 'replicas']) ? undefined : replicas };
}

/** A lone pool without a name can only be the workers, and a lone one with a wrong name is still checked as theirs. */
function findWorkers(config: InstallConfig, findings: Findings): { item: PoolConfig; path: Path } {
  const pools = itemsOf(config.compute, ['compute']);
  const seen = new Set<string>();
  for (const { item, path } of pools) {
    const [name, at] = [item.name ?? (pools.length === 1 ? 'worker' : undefined), [...path, 'name']];
    if (name === undefined) findings.error(at, required('pool name required'));
    else if (seen.has(name)) findings.error(at, duplicate(name));
    else if (name === 'edge')
      findings.refuse(path, forbidden('Slipway has no edge pool, and makes none of its machines'));
    else if (name !== 'worker') findings.error(at, unsupported(name, ['worker']));
    seen.add(name ?? '');
  }
  const workers = pools.find(({ item }) => item.name === 'worker') ?? pools.find(({ item }) => item.name !== 'edge');
  return workers ?? { item: {}, path: ['compute', pools.length] };
}

export function readPools(config: InstallConfig, platform: PlatformName | undefined, findings: Findings): Pools {
  const { controlPlane = {} } = config;
  if (controlPlane.name !== undefined && controlPlane.name !== 'master') {
    findings.error(['controlPlane', 'name'], unsupported(controlPlane.name, ['master']));
  }
  const workers = findWorkers(config, findings);
  return {
    master: readPool('master', ['controlPlane'], controlPlane, platform, findings),
    worker: readPool('worker', workers.path, workers.item, platform, findings),
  };
}
