import { valueAt } from './field-path.ts';
import { type PlatformContext, type PlatformPlan, planInstanceType, remarkUnused } from './platform.ts';
import type { UncheckedPlatformName } from './schema.ts';

/** A cloud or hypervisor of which Slipway knows only that its pools may name an instance `type`. */
export function planUnchecked(name: UncheckedPlatformName, settings: object, context: PlatformContext): PlatformPlan {
  const { pools, findings } = context;
  const unused = `neither checked nor used: Slipway does not read the settings of platform ${name}`;
  remarkUnused(settings, ['platform', name], [], unused, findings);

  const typePath = ['defaultMachinePlatform', 'type'];
  const defaults = planInstanceType(valueAt(settings, typePath), ['platform', name, ...typePath], findings);
  const [master, worker] = [pools.master, pools.worker].map(({ config, path }) => {
    const [section, sectionPath] = [config.platform?.[name], [...path, 'platform', name]];
    remarkUnused(section, sectionPath, ['type'], unused, findings);
    return { ...defaults, ...planInstanceType(section?.type, [...sectionPath, 'type'], findings) };
  });
  return { master, worker };
}
