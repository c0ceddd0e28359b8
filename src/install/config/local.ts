import type { PlannedFault, Pool } from '../plan.ts';
import { itemsOf } from './field-path.ts';
import type { Findings } from './findings.ts';
import { checkAdditionalNetworks, type PlatformContext, type PlatformPlan } from './platform.ts';
import type { PoolEntry } from './pools.ts';
import type { LocalConfig } from './schema.ts';
import { forbidden, invalid, required } from './wording.ts';

const PATH = ['platform', 'local'];

function planFaults(local: LocalConfig, { pools, findings }: PlatformContext): PlannedFault[] {
  const faults: PlannedFault[] = [];
  const taken = { master: 0, worker: 0 };
  for (const { item, path } of itemsOf(local.faults, [...PATH, 'faults'])) {
    const { kind, pool = 'worker', count } = item;
    if (kind === undefined) findings.error([...path, 'kind'], required('fault kind required'));
    else faults.push({ kind, pool, ...(count === undefined ? {} : { count }) });

    const { replicas } = pools[pool];
    if (replicas === undefined || ['pool', 'count'].some((key) => findings.isUnreadable([...path, key]))) continue;
    const [wanted, left] = [count ?? replicas, replicas - taken[pool]];
    const earlier = taken[pool] > 0 ? `, of which earlier faults take ${taken[pool]}` : '';
    if (kind === 'inspection-hangs' && pool === 'master' && wanted === replicas) {
      const why = 'the first master is made before there is a cluster to have hosts, so at most the others can be held';
      findings.error([...path, 'count'], invalid(wanted, why));
    } else if (wanted <= left) taken[pool] += wanted;
    else findings.error([...path, 'count'], invalid(wanted, `pool ${pool} has ${replicas} replicas${earlier}`));
  }
  return faults;
}

function planNodes(local: LocalConfig, { pools, machineNetworks, findings }: PlatformContext): PlatformPlan['nodes'] {
  if (local.nodes !== 'real') return 'simulated';
  const path = [...PATH, 'nodes'];
  const { replicas = 1 } = pools.master;
  if (replicas === 2) {
    findings.refuse(
      path,
      forbidden('two real masters stop when either is lost; set controlPlane.replicas to 1, 3 or 5'),
    );
  }
  if (machineNetworks.some(({ family }) => family === 'IPv6')) {
    findings.refuse(path, forbidden('real nodes have no IPv6 yet; use IPv4 networks, or simulated nodes'));
  }
  if (!findings.rehearse) return 'real';
  findings.remark('mapped', path, 'a rehearsal uses simulated nodes');
  return 'simulated';
}

function planPool({ config, path }: PoolEntry, findings: Findings): Partial<Pool> {
  const count = config.platform?.local?.additionalNetworks ?? 0;
  return { additionalNetworks: checkAdditionalNetworks(count, [...path, ...PATH, 'additionalNetworks'], findings) };
}

export function planLocal(local: LocalConfig, context: PlatformContext): PlatformPlan {
  return {
    nodes: planNodes(local, context),
    faults: planFaults(local, context),
    master: planPool(context.pools.master, context.findings),
    worker: planPool(context.pools.worker, context.findings),
  };
}
