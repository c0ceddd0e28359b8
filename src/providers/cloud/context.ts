import type { Client } from '../../kube/client.ts';
import type { Provider } from '../provider.ts';

/** What a provider that makes real hosts is given. */
export interface ProviderContext {
  readonly client: Client;
  /** What a new host must hand to cloud-init in order to join. */
  readonly userData: (hostname: string, token: string) => string;
}

export type OpenProvider = (context: ProviderContext) => Provider | Promise<Provider>;
