// How containerd and the kubelet reach image registries: proxy, trust, logins and mirrors.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { writePrivate } from '../../system/files.ts';
import type { JoinConfig, RegistrySettings } from '../join-config.ts';
import { CLUSTER_DOMAIN } from './dns.ts';
import { HostPath } from './layout.ts';

// JSON's strings and arrays are TOML's too.
const toml = JSON.stringify;
const SYSTEM_TRUST = '/etc/ssl/certs:/etc/pki/tls/certs';

const hostOf = (repository: string): string => repository.replace(/\/.*/, '');
const pathOf = (repository: string): string => repository.slice(hostOf(repository).length);

/**
 * containerd can put a prefix before a repository's path, but cannot rename it. Gives that prefix, or undefined
 * if the mirror's path does not end in the source's.
 */
export function mirrorPrefix(source: string, mirror: string): string | undefined {
  const [from, to] = [pathOf(source), pathOf(mirror)];
  return to.endsWith(from) ? to.slice(0, to.length - from.length) : undefined;
}

/** Each source registry's hosts.toml. A mirror may `pull` but not `resolve`, so only digests go to it, as in OpenShift. */
export function hostsFiles({ mirrors = [] }: RegistrySettings): Map<string, string> {
  const urls = new Map<string, Set<string>>();
  for (const { source, mirrors: copies } of mirrors) {
    const own = copies.map((mirror) => `https://${hostOf(mirror)}/v2${mirrorPrefix(source, mirror)}`);
    urls.set(hostOf(source), new Set([...(urls.get(hostOf(source)) ?? []), ...own]));
  }
  const entry = (url: string): string => `[host.${toml(url)}]\ncapabilities = ["pull"]\noverride_path = true\n`;
  return new Map([...urls].map(([host, all]) => [host, [...all].map(entry).join('\n')]));
}

/** The registry part of containerd's config. The kubelet sends the login of an image's own registry, but not of its mirrors. */
export function registryConfig({ pullSecret = '{}', mirrors = [] }: RegistrySettings = {}): string {
  const { auths = {} } = JSON.parse(pullSecret) as { auths?: Record<string, { auth?: string }> };
  const section = 'plugins."io.containerd.grpc.v1.cri".registry';
  const logins = [...new Set(mirrors.flatMap((entry) => entry.mirrors.map(hostOf)))].flatMap((host) => {
    const auth = Object.entries(auths).find(([key]) => hostOf(key.replace(/^https?:\/\//, '')) === host)?.[1].auth;
    return auth ? `[${section}.configs.${toml(host)}.auth]\nauth = ${toml(auth)}\n` : [];
  });
  return [`[${section}]\nconfig_path = ${toml(HostPath.registryHosts)}\n`, ...logins].join('\n');
}

/** containerd's environment. The cluster's own addresses never go through the proxy. */
export function registryEnvironment({
  registries: { proxy, trustBundle } = {},
  networks,
}: JoinConfig): Record<string, string> {
  const own = [
    ...networks.machineNetworks,
    ...networks.serviceNetworks,
    ...networks.clusterNetworks.map(({ cidr }) => cidr),
  ];
  const direct =
    proxy?.noProxy?.trim() === '*'
      ? ['*']
      : ['localhost', '127.0.0.1', '.svc', `.${CLUSTER_DOMAIN}`, ...own, proxy?.noProxy];
  const variables = {
    HTTP_PROXY: proxy?.httpProxy,
    HTTPS_PROXY: proxy?.httpsProxy,
    NO_PROXY: proxy && direct.filter(Boolean).join(),
    SSL_CERT_DIR: trustBundle && `${HostPath.trust}:${SYSTEM_TRUST}`,
  };
  return Object.fromEntries(Object.entries(variables).filter((entry): entry is [string, string] => Boolean(entry[1])));
}

export async function writeRegistryFiles(settings: RegistrySettings = {}): Promise<void> {
  await rm(HostPath.registryHosts, { recursive: true, force: true });
  for (const [host, text] of hostsFiles(settings))
    await writePrivate(join(HostPath.registryHosts, host, 'hosts.toml'), text);
  if (settings.trustBundle) await writePrivate(join(HostPath.trust, 'additional.crt'), settings.trustBundle);
  if (settings.pullSecret) await writePrivate(HostPath.pullSecret, settings.pullSecret);
}
