import { dump } from 'js-yaml';

export type Credentials =
  | { readonly cert: string; readonly key: string }
  | { readonly token: string }
  /** A certificate and its key, in a file beside the kubeconfig. Kubernetes' programs notice when it is renewed. */
  | { readonly pemFile: string };

const base64 = (text: string): string => Buffer.from(text).toString('base64');

function userOf(credentials: Credentials): object {
  if ('token' in credentials) return { token: credentials.token };
  if ('pemFile' in credentials) return { 'client-certificate': credentials.pemFile, 'client-key': credentials.pemFile };
  return { 'client-certificate-data': base64(credentials.cert), 'client-key-data': base64(credentials.key) };
}

/** A kubeconfig for one user of one cluster. */
export function kubeconfigText(
  cluster: { name: string; server: string; ca: string },
  user: string,
  credentials: Credentials,
): string {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [
      { name: cluster.name, cluster: { server: cluster.server, 'certificate-authority-data': base64(cluster.ca) } },
    ],
    users: [{ name: user, user: userOf(credentials) }],
    contexts: [{ name: user, context: { cluster: cluster.name, user } }],
    'current-context': user,
  };
  return dump(config, { lineWidth: -1 });
}
