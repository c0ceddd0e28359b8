import { rootCertificates } from 'node:tls';
import { EnvHttpProxyAgent, request } from 'undici';
import { INGRESS_CA } from '../api/names.ts';
import { ConfigMaps, Consoles } from '../api/resources.ts';
import type { ConsoleProbe } from '../health/install.ts';
import { unlessStatus } from '../kube/api-error.ts';
import type { Client } from '../kube/client.ts';
import { SECOND } from '../system/duration.ts';
import { messageOf } from '../system/errors.ts';
import { LOOPBACK } from '../system/ports.ts';
import { scoped } from '../system/waiting.ts';

export async function consoleUrl(client: Client): Promise<string | undefined> {
  return (await client.get(Consoles, { name: 'cluster' }))?.status?.consoleURL || undefined;
}

/** A console is signed by the cluster's own authority, unless its owner has replaced that. No public one signs for loopback. */
async function trustedFor(client: Client, url: URL): Promise<string[] | undefined> {
  if (url.protocol !== 'https:') return undefined;
  const ingress = (await unlessStatus(403, client.get(ConfigMaps, INGRESS_CA)))?.data?.['ca-bundle.crt'];
  return ingress ? [...(url.hostname === LOOPBACK ? [] : rootCertificates), ingress] : undefined;
}

/** Asks the console for its health, from here, with no credentials. Its certificate is verified. */
export async function probeConsole(client: Client, signal: AbortSignal): Promise<ConsoleProbe> {
  let url: string | undefined;
  try {
    url = await consoleUrl(client);
    if (url === undefined) return { state: 'failed', reason: 'Console `cluster` gives no URL yet' };
    const health = new URL('/health', url);
    const tls = { ca: await trustedFor(client, health) };
    const dispatcher = new EnvHttpProxyAgent({
      connect: tls,
      requestTls: tls,
      noProxy: health.hostname === LOOPBACK ? '*' : undefined,
    });
    const { statusCode } = await scoped(signal, 10 * SECOND, (scope) =>
      request(health, { dispatcher, signal: scope }).then(async (response) => (await response.body.dump(), response)),
    ).finally(() => dispatcher.destroy());
    return statusCode === 200
      ? { state: 'answered' }
      : { state: 'failed', url, reason: `it answers with status ${statusCode}` };
  } catch (error) {
    return { state: 'failed', url, reason: messageOf(error) };
  }
}
