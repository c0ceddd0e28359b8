import { dump } from 'js-yaml';

export type Credentials = { readonly cert: string; readonly key: string } | { readonly token: string };

const base64 = (text: string): string => Buffer.from(text).toString('base64');

/** A self-contained kubeconfig for one user of one cluster. */
export function kubeconfigText(
  cluster: { name: string; server: string; ca: string },
  user: string,
  credentials: Credentials,
): string {
  const secret =
    'token' in credentials
      ? { token: credentials.token }
      : { 'client-certificate-data': base64(credentials.cert), 'client-key-data': base64(credentials.key) };
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: cluster.name, cluster: { server: cluster.server, 'certificate-authority-data': base64(cluster.ca) } },
    ],
    users: [{ name: user, user: secret }],
    contexts: [{ name: user, context: { cluster: cluster.name, user } }],
    'current-context': user,
  };
  return dump(config, { lineWidth: -1 });
}
