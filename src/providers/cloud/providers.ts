import type { Client } from '../../kube/client.ts';
import type { CloudSettings } from '../../node/agent/config.ts';
import type { Provider } from '../provider.ts';
import type { OpenProvider } from './context.ts';
import { joiningUserData } from './user-data.ts';

/** By the platform's key in the install-config. Each is loaded only where it is used. */
const PROVIDERS: Readonly<Record<string, () => Promise<OpenProvider>>> = {
  openstack: async () => (await import('../openstack/provider.ts')).openStackProvider,
  baremetal: async () => (await import('../baremetal/provider.ts')).openBareMetal,
};

export async function openCloudProvider(cloud: CloudSettings, ca: string, client: Client): Promise<Provider> {
  const open = await PROVIDERS[cloud.platform]?.();
  if (!open) throw new Error(`there is no provider for platform ${cloud.platform}`);
  return open({ client, userData: (hostname, token) => joiningUserData(cloud, { hostname, ca, token }) });
}
