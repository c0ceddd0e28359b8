import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { sameJson } from '../kube/write-status.ts';
import { DEFAULT_RELEASE, findRelease } from '../release/releases.ts';
import { InvalidInput, SlipwayError } from '../system/errors.ts';
import { listFolder } from '../system/files.ts';
import { freePorts, isPortFree } from '../system/ports.ts';
import { randomText } from '../system/random.ts';
import { type ClusterDirectory, type ClusterRecord, FORMAT_VERSION } from './directory.ts';
import type { ClusterPlan } from './plan.ts';

export interface Request {
  readonly plan: ClusterPlan;
  readonly configFile: string;
  readonly release?: string;
  readonly rehearsal: boolean;
}

export function infraIdOf(name: string): string {
  const base = name
    .replace(/[^A-Za-z0-9]+/g, '-')
    .slice(0, 21)
    .replace(/-$/, '');
  return `${base}-${randomText(5)}`;
}

/** The settings that a cluster cannot change once it has started, by their names in the config. */
function fixedSettings({
  name,
  baseDomain,
  platform,
  nodes,
  masters,
  workers,
  networking,
  apiHost,
  apiVIP,
  cloud,
  sshKeys,
}: ClusterPlan): Record<string, unknown> {
  return {
    'metadata.name': name,
    baseDomain,
    platform,
    'platform.local.nodes': nodes,
    'controlPlane.replicas': masters.replicas,
    'controlPlane.platform': { ...masters, replicas: undefined },
    'compute[0].platform': { ...workers, replicas: undefined },
    networking,
    'platform.none': apiHost,
    [`platform.${platform}.apiVIPs`]: apiVIP,
    ...(cloud === undefined ? {} : { [`platform.${platform}`]: cloud, sshKey: sshKeys }),
  };
}

function refuseChanges(
  dir: ClusterDirectory,
  existing: ClusterRecord,
  { plan, configFile, release = existing.release }: Request,
): void {
  const before: Record<string, unknown> = { ...fixedSettings(existing.plan), '--release': existing.release };
  const after: Record<string, unknown> = { ...fixedSettings(plan), '--release': release };
  const problems = Object.keys(before)
    .filter((path) => !sameJson(before[path], after[path]))
    .map((path) => ({
      file: configFile,
      path,
      message: `the cluster was created with ${JSON.stringify(before[path])}, and that cannot change to ${JSON.stringify(after[path])}; put it back, or first run: ${dir.command('destroy cluster')}`,
    }));
  if (problems.length > 0) throw new InvalidInput('ClusterChanged', problems);
}

/** `destroy` removes these, so they must be ours from the start. */
export async function refuseForeignFiles(dir: ClusterDirectory): Promise<void> {
  const inState = (await listFolder(dir.state))
    .filter((name) => !name.startsWith('cluster.json.'))
    .map((name) => join(dir.state, name));
  const [foreign] = [dir.metadata, dir.kubeconfig, ...inState].filter((path) => existsSync(path));
  if (foreign)
    throw new SlipwayError('ForeignDirectory', `${foreign} exists, and belongs to no cluster of Slipway's`, {
      remedy: 'Use another --dir.',
    });
}

async function portsFor(existing: ClusterRecord | undefined, { nodes }: ClusterPlan): Promise<ClusterRecord['ports']> {
  if (
    existing?.plan.nodes === nodes &&
    (await Promise.all(Object.values(existing.ports).map(isPortFree))).every(Boolean)
  )
    return existing.ports;
  const api = await freePorts(nodes === 'real' ? 3 : 2);
  return { api, console: api + 1, ...(nodes === 'real' ? { agents: api + 2 } : {}) };
}

/** The record for what is now asked: a new one, or the existing one with the changes that it can take. */
export async function recordFor(
  dir: ClusterDirectory,
  existing: ClusterRecord | undefined,
  request: Request,
): Promise<ClusterRecord> {
  const { plan, rehearsal } = request;
  if (existing?.phase === 'launched') {
    const namesUpdate = request.release === (await dir.platform.updatedVersion());
    refuseChanges(dir, existing, namesUpdate ? { ...request, release: existing.release } : request);
    // Machines that were made without hosts stay so.
    return { ...existing, plan: { ...plan, simulatedHosts: existing.plan.simulatedHosts } };
  }
  if (!existing) await refuseForeignFiles(dir);
  return {
    formatVersion: FORMAT_VERSION,
    clusterID: existing?.clusterID ?? randomUUID(),
    infraID: existing?.plan.name === plan.name ? existing.infraID : infraIdOf(plan.name),
    release: findRelease(request.release ?? existing?.release ?? DEFAULT_RELEASE).version,
    plan,
    ports: await portsFor(existing, plan),
    rehearsal,
    phase: 'planned',
    generated: existing?.generated ?? {},
    applied: {},
  };
}
