import type { RequestOptions } from 'node:https';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf, SlipwayError } from '../system/errors.ts';
import type { Connection } from './connection.ts';

/** Takes the server and credentials of the current context. Several files merge, as in `$KUBECONFIG`. */
export async function loadKubeconfig(paths: readonly string[]): Promise<Connection> {
  try {
    const config = merged(paths);
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error('it has no current context with a cluster');
    const { ca, cert, key } = await credentials(config);
    return {
      server: cluster.server,
      ca: ca?.toString(),
      cert: cert?.toString(),
      key: typeof key === 'string' || Buffer.isBuffer(key) ? key.toString() : undefined,
      servername: cluster.tlsServerName,
      insecure: cluster.skipTLSVerify,
      proxyUrl: cluster.proxyUrl,
      // A client certificate needs nothing for each request; a token may need renewing.
      headers: cert ? undefined : () => authorization(config),
    };
  } catch (cause) {
    // A YAML error goes on to quote the file, which holds keys.
    const reason = messageOf(cause).split('\n')[0];
    throw new SlipwayError('BadKubeconfig', `cannot use the kubeconfig ${paths.join(', ')}: ${reason}`);
  }
}

/** The first file to set a name, or the current context, wins. */
function merged(paths: readonly string[]): KubeConfig {
  const files = paths.map((path) => {
    const file = new KubeConfig();
    file.loadFromFile(path);
    return file;
  });
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
  });
  return config;
}

async function credentials(config: KubeConfig): Promise<RequestOptions> {
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);
  return options;
}

async function authorization(config: KubeConfig): Promise<Record<string, string>> {
  const { headers, auth } = await credentials(config);
  const basic = auth ? { authorization: `Basic ${Buffer.from(auth).toString('base64')}` } : undefined;
  return { ...basic, ...(headers as Record<string, string> | undefined) };
}
