import { readFile } from 'node:fs/promises';
import { isIPv6 } from 'node:net';
import { SlipwayError } from '../system/errors.ts';
import { bearer, type Connection } from './connection.ts';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** The connection of the pod that this process runs in. Its token is read each time, since the kubelet renews it. */
export async function inClusterConnection(): Promise<Connection> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!host) throw new SlipwayError('NotInCluster', 'this process does not run in a pod');
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    ca: await readFile(`${ACCOUNT}/ca.crt`, 'utf8'),
    headers: bearer(() => readFile(`${ACCOUNT}/token`, 'utf8')),
  };
}
