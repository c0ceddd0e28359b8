import { CONSOLE_SECRET, CONSOLE_USER } from '../../api/names.ts';
import { keyOf } from '../../api/meta.ts';
import { Secrets } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';
import { SlipwayError } from '../../system/errors.ts';

export interface Access {
  readonly cert: string;
  readonly key: string;
  readonly passwordHash: string;
}

/** What the installer left in the cluster for the console. */
export async function readAccess(client: Client): Promise<Access> {
  const { data = {} } = (await client.get(Secrets, CONSOLE_SECRET)) ?? {};
  const field = (name: string): string => {
    if (data[name]) return atob(data[name]);
    throw new SlipwayError(
      'NoConsoleAccess',
      `Secret ${keyOf(CONSOLE_SECRET)} is missing or has no ${name}; restore it with: slipway start --dir DIR`,
    );
  };
  return { cert: field('tls.crt'), key: field('tls.key'), passwordHash: field(CONSOLE_USER) };
}
