import { createHash } from 'node:crypto';
import type { MachineConfig, MachineConfigPool } from '../../api/machine-config.ts';
import { Config } from '../../api/node-updates.ts';
import { matches } from '../../api/selector.ts';
import { type Ignition, readIgnition, type Unit } from '../../node/update/ignition.ts';
import { nameOf, type Release } from '../../release/releases.ts';
import { messageOf } from '../../system/errors.ts';

export const ROLE_LABEL = 'machineconfiguration.openshift.io/role';
const IGNITION_VERSION = '3.4.0';

export interface Rendering {
  readonly config: MachineConfig;
  /** The names of the MachineConfigs that went into it. */
  readonly sources: readonly string[];
}

/** Of two entries with one key the later wins. The result is in the keys' order, so that its hash is stable. */
function merged<T>(entries: readonly T[], keyOf: (entry: T) => string, merge = (_: T, later: T): T => later): T[] {
  const byKey = new Map<string, T>();
  for (const entry of entries) {
    const earlier = byKey.get(keyOf(entry));
    byKey.set(keyOf(entry), earlier ? merge(earlier, entry) : entry);
  }
  return [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
}

function mergeUnits(earlier: Unit, later: Unit): Unit {
  const dropins = merged([...(earlier.dropins ?? []), ...(later.dropins ?? [])], ({ name }) => name);
  return { ...earlier, ...later, dropins };
}

/** By name, with the workers' before those of a custom role, which can thus override them. */
function sourcesOf({ spec }: MachineConfigPool, configs: readonly MachineConfig[]): MachineConfig[] {
  const selector = spec?.machineConfigSelector;
  if (!selector) throw new Error('spec.machineConfigSelector is missing');
  const rank = ({ metadata }: MachineConfig): string =>
    `${metadata.labels?.[ROLE_LABEL] === 'worker' ? 0 : 1}${metadata.name}`;
  return configs
    .filter(({ metadata }) => !metadata.annotations?.[Config.version] && matches(selector, metadata.labels))
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1));
}

function ignitionOf(config: MachineConfig): Ignition {
  try {
    return readIgnition(config);
  } catch (cause) {
    throw new Error(`MachineConfig ${config.metadata.name}: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Merges a pool's MachineConfigs, or throws what is wrong with them.
 * The name leaves the release's revision out, so that a new revision drains no node.
 */
export function render(pool: MachineConfigPool, configs: readonly MachineConfig[], release: Release): Rendering {
  const sources = sourcesOf(pool, configs);
  const parts = sources.map(ignitionOf);
  const files = merged(
    parts.flatMap((part) => part.files),
    ({ path }) => path,
  );
  const units = merged(
    parts.flatMap((part) => part.units),
    ({ name }) => name,
    mergeUnits,
  );
  const config = { ignition: { version: IGNITION_VERSION }, storage: { files }, systemd: { units } };
  const hash = createHash('sha256').update(JSON.stringify([release.version, config]));
  const metadata = {
    name: `rendered-${pool.metadata.name}-${hash.digest('hex').slice(0, 32)}`,
    annotations: { [Config.version]: release.version, [Config.renderedBy]: nameOf(release) },
  };
  return { config: { metadata, spec: { config } }, sources: sources.map((source) => source.metadata.name) };
}
