// Chooses the check that fits the input. Each loads only its own code, since the quickest take less time than loading.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ClusterState } from '../../health/preflight/facts.ts';
import { parseVersion, type Version } from '../../health/preflight/versions.ts';
import type { Report } from '../../health/report.ts';
import type { ClusterHost } from '../../install/inventory/cluster-hosts.ts';
import type { PlannedInstall } from '../../install/plan.ts';
import type { Connection } from '../../kube/connection.ts';
import { findRelease } from '../../release/releases.ts';
import { Exit, InvalidInput, SlipwayError } from '../../system/errors.ts';
import { readText } from '../../system/files.ts';

export interface PreflightRequest {
  readonly paths: readonly string[];
  readonly inventory?: readonly [string, ...string[]];
  readonly dir?: string;
  readonly kubeconfig?: string;
  readonly to?: string;
  readonly rehearse?: boolean;
}

function usage(message: string, remedy = 'Run: slipway preflight --help'): SlipwayError {
  return new SlipwayError('Usage', message, { exit: Exit.usage, remedy });
}

async function checkOpenShift3(sources: readonly [string, ...string[]], to: Version): Promise<Report> {
  if (to.minor < 9 || to.minor > 11)
    throw usage(`there are no rules for OpenShift ${to.text}`, 'Give --to 3.9, 3.10 or 3.11.');
  const [{ readInventory }, { readOpenShift3 }, { preflightOpenShift3 }] = await Promise.all([
    import('../../install/inventory/read-inventory.ts'),
    import('./openshift3-inventory.ts'),
    import('../../health/preflight/openshift3.ts'),
  ]);
  return preflightOpenShift3(readOpenShift3(await readInventory(sources), sources[0], to), to);
}

async function readPlan(
  dir: string,
  rehearse: boolean,
  hosts: readonly ClusterHost[] | undefined,
): Promise<PlannedInstall> {
  const file = join(dir, 'install-config.yaml');
  const text = await readText(file);
  if (text === undefined) {
    throw new InvalidInput('InvalidConfig', [
      { file, path: '', message: 'is missing, and the directory holds no cluster' },
    ]);
  }
  const { planInstall } = await import('../../install/config/plan-install.ts');
  const { countHosts } = await import('../../install/config/on-hosts.ts');
  return planInstall(text, { file, rehearse, hosts: hosts && countHosts(hosts) });
}

async function checkInstall({ dir, inventory, to, rehearse = false }: PreflightRequest): Promise<Report> {
  try {
    if (to !== undefined) findRelease(to);
  } catch (error) {
    const remedy = 'Name one of them with --to. For an OpenShift 3 inventory, give -i with --to 3.9, 3.10 or 3.11.';
    throw error instanceof SlipwayError ? usage(error.message, remedy) : error;
  }
  const { readClusterHosts } = await import('../../install/inventory/cluster-hosts.ts');
  const { preflightInstall } = await import('../../install/inventory/preflight-install.ts');
  const cluster = inventory && (await readClusterHosts(...inventory));
  const config = dir === undefined ? undefined : await readPlan(dir, rehearse, cluster?.hosts);
  const remarks = [...(config?.remarks ?? []), ...(cluster?.remarks ?? [])];
  return preflightInstall({ plan: config?.plan, hosts: cluster?.hosts, remarks });
}

async function readFiles(paths: readonly string[]): Promise<ClusterState> {
  const { readPaths } = await import('../../evidence/files/read-paths.ts');
  const { PREFLIGHT_KINDS, StateBuilder } = await import('../../evidence/preflight/state-builder.ts');
  const builder = new StateBuilder();
  await readPaths(paths, builder, PREFLIGHT_KINDS);
  return builder.state();
}

async function readLive(connection: Connection): Promise<ClusterState> {
  const { Client } = await import('../../kube/client.ts');
  const { readClusterState } = await import('../../evidence/preflight/read-state.ts');
  const { REQUEST_TIMEOUT } = await import('../../evidence/live/list-kinds.ts');
  const client = new Client(connection, { timeoutMs: REQUEST_TIMEOUT });
  return readClusterState(client).finally(client.close);
}

async function checkUpdate(state: ClusterState, to: string | undefined): Promise<Report> {
  const { preflightUpdate } = await import('../../health/preflight/update.ts');
  const { NO_EVIDENCE } = await import('../../health/judge.ts');
  const report = preflightUpdate(state, to);
  if (report.causes[0]?.code !== NO_EVIDENCE.code) return report;
  const message = ['the input shows nothing about the state of a cluster', ...state.snapshot.unchecked].join('; ');
  throw new SlipwayError(NO_EVIDENCE.code, message, { remedy: 'Give a must-gather, or an inventory with -i.' });
}

/** Judges an install or an update before it starts, and changes nothing. `connect` is called only for a live cluster. */
export async function preflight(request: PreflightRequest, connect: () => Promise<Connection>): Promise<Report> {
  const { paths, inventory, dir, kubeconfig, to, rehearse } = request;
  const version = parseVersion(to ?? '');
  if (to !== undefined && !version) throw usage('--to needs a version, such as 1.34.3, 4.16.3 or 3.9');
  if (paths.length > 0 && (inventory ?? dir ?? kubeconfig) !== undefined) {
    throw usage('a path cannot be combined with -i, --dir or --kubeconfig');
  }
  if (rehearse && dir === undefined) throw usage('--rehearse needs --dir');
  if (inventory && version?.major === 3) {
    if (dir !== undefined) throw usage('--dir has no meaning for an OpenShift 3 upgrade');
    return checkOpenShift3(inventory, version);
  }
  const notInstalled = dir !== undefined && !existsSync(join(dir, 'auth', 'kubeconfig'));
  if (inventory || rehearse || notInstalled) return checkInstall(request);
  return checkUpdate(paths.length > 0 ? await readFiles(paths) : await readLive(await connect()), to);
}
