import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import type { Run } from '../run.ts';
import type { Cloud, CloudContext } from './cloud.ts';

type OpenCloud = (context: CloudContext<never, never>) => Cloud;

/** By the platform's key in the install-config. Each is loaded only where it is used. */
const CLOUDS: Readonly<Record<string, () => Promise<OpenCloud>>> = {
  openstack: async () => (await import('../openstack/cloud.ts')).openStackCloud,
  baremetal: async () => (await import('../baremetal/cloud.ts')).bareMetalCloud,
};

/** The record's cloud, if it is on one. */
export async function openCloud(
  dir: ClusterDirectory,
  record: ClusterRecord,
  secrets: unknown,
  run: Run,
): Promise<Cloud | undefined> {
  const { platform, cloud: settings } = record.plan;
  if (settings === undefined) return undefined;
  const open = await CLOUDS[platform]?.();
  if (!open) throw new Error(`there is no installer for platform ${platform}`);
  return open({ ...run, dir, record, settings, secrets } as CloudContext<never, never>);
}
