import { createWriteStream } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unescape } from 'node:querystring';
import { pipeline } from 'node:stream/promises';
import pRetry, { AbortError } from 'p-retry';
import { extract } from 'tar';
import { type Dispatcher, EnvHttpProxyAgent, interceptors, request } from 'undici';
import { MINUTE } from '../system/duration.ts';
import { hasCode, messageOf } from '../system/errors.ts';
import { sha256Of } from './cache.ts';
import { withoutCredentials } from './credentials.ts';
import { DNS_PROGRAM, ETCD_PROGRAMS, KUBERNETES_PROGRAMS, type Order, unavailable } from './programs.ts';

/** Of the same minor version as conda-forge's, so that a cluster's data stays readable whichever filled the cache. */
const ETCD_VERSION = '3.4.37';
const COREDNS_VERSION = '1.12.1';
const SITES = {
  SLIPWAY_KUBERNETES_MIRROR: 'https://dl.k8s.io/release',
  SLIPWAY_ETCD_MIRROR: 'https://github.com/etcd-io/etcd/releases/download',
  SLIPWAY_COREDNS_MIRROR: 'https://github.com/coredns/coredns/releases/download',
};
const ARCHITECTURES: Partial<Record<string, string>> = { x64: 'amd64', arm64: 'arm64' };
const MAX_FILE_BYTES = 1 << 30;
const REMEDY = `Check the network and HTTPS_PROXY, set ${Object.keys(SITES).join(', ')}, put micromamba on the PATH, or name a folder that holds the programs with --bin-dir.`;

interface Transfer extends Order {
  readonly architecture: string;
  readonly dispatcher: Dispatcher;
}

export function hasMirror(): boolean {
  return Object.keys(SITES).some((variable) => process.env[variable]);
}

function site(variable: keyof typeof SITES): string {
  const address = process.env[variable] || SITES[variable];
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw unavailable('BadMirror', `${variable} is not an http or https URL`, `Correct ${variable}, or unset it.`);
  }
  return address.replace(/\/+$/, '');
}

async function saveOnce(url: URL, path: string, { dispatcher, signal }: Transfer): Promise<void> {
  const login = Buffer.from(unescape(`${url.username}:${url.password}`)).toString('base64');
  const headers = url.username ? { authorization: `Basic ${login}` } : {};
  const { statusCode, body } = await request(`${url.origin}${url.pathname}`, {
    dispatcher,
    headers,
    signal,
    headersTimeout: MINUTE,
    bodyTimeout: MINUTE,
  });
  if (statusCode === 200) return pipeline(body, createWriteStream(path));
  await body.dump();
  const answer = `the server answered ${statusCode}`;
  throw statusCode >= 500 || statusCode === 429 ? new Error(answer) : new AbortError(answer);
}

async function save(url: string, path: string, transfer: Transfer): Promise<void> {
  const shown = withoutCredentials(url);
  transfer.log.debug(`Downloading ${shown}`);
  try {
    await pRetry(() => saveOnce(new URL(url), path, transfer), {
      retries: 2,
      minTimeout: 250,
      signal: transfer.signal,
    });
  } catch (error) {
    if (hasCode(error, 'ENOSPC', 'EDQUOT')) throw error;
    throw unavailable('DownloadFailed', `cannot download ${shown}: ${messageOf(error)}`, REMEDY, error);
  }
}

/** Kubernetes publishes a bare checksum beside each file; etcd, one list as sha256sum writes it. */
function publishedChecksum(list: string, name: string): string | undefined {
  for (const line of list.split('\n')) {
    const [, checksum, file = name] = /^([0-9a-f]{64})(?:\s+\*?(\S+))?$/i.exec(line.trim()) ?? [];
    if (checksum && file === name) return checksum.toLowerCase();
  }
  return undefined;
}

async function saveVerified(folderUrl: string, name: string, checksums: string, transfer: Transfer): Promise<string> {
  const [path, listPath] = [join(transfer.into, name), join(transfer.scratch, checksums)];
  const shown = withoutCredentials(folderUrl);
  await save(`${folderUrl}/${checksums}`, listPath, transfer);
  const expected = publishedChecksum(await readFile(listPath, 'utf8'), name);
  if (!expected) throw unavailable('ChecksumMissing', `${shown}/${checksums} has no SHA-256 for ${name}`, REMEDY);

  await save(`${folderUrl}/${name}`, path, transfer);
  const actual = await sha256Of(path, transfer.signal);
  if (actual !== expected) {
    const remedy = 'Nothing was kept. Run the command again; if it recurs, the mirror or a proxy is altering the file.';
    throw unavailable('ChecksumMismatch', `${shown}/${name} has SHA-256 ${actual}, not ${expected}`, remedy);
  }
  return path;
}

/** Takes the given files out of a verified archive, without their folders. */
async function unpack(file: string, paths: readonly string[], { into }: Transfer): Promise<void> {
  const [name, wanted] = [basename(file), new Set(paths)];
  await extract({
    file,
    cwd: into,
    strip: (paths[0] ?? '').split('/').length - 1,
    strict: true,
    preserveOwner: false,
    filter: (path, entry) => 'type' in entry && entry.type === 'File' && wanted.delete(path),
  }).catch((error: unknown) => {
    throw unavailable('DownloadFailed', `cannot unpack ${name}: ${messageOf(error)}`, REMEDY, error);
  });
  if (wanted.size > 0) throw unavailable('DownloadFailed', `${name} lacks ${[...wanted].join(', ')}`, REMEDY);
}

async function downloadEtcd(base: string, transfer: Transfer): Promise<void> {
  const name = `etcd-v${ETCD_VERSION}-linux-${transfer.architecture}`;
  const file = await saveVerified(`${base}/v${ETCD_VERSION}`, `${name}.tar.gz`, 'SHA256SUMS', transfer);
  await unpack(
    file,
    ETCD_PROGRAMS.map((program) => `${name}/${program}`),
    transfer,
  );
}

async function downloadCoreDns(base: string, transfer: Transfer): Promise<void> {
  const name = `coredns_${COREDNS_VERSION}_linux_${transfer.architecture}.tgz`;
  await unpack(
    await saveVerified(`${base}/v${COREDNS_VERSION}`, name, `${name}.sha256`, transfer),
    [DNS_PROGRAM],
    transfer,
  );
}

function proxyAgent(): EnvHttpProxyAgent {
  try {
    return new EnvHttpProxyAgent({ maxResponseSize: MAX_FILE_BYTES });
  } catch {
    throw unavailable('BadProxy', 'HTTP_PROXY or HTTPS_PROXY is not a URL', 'Write it as http://host:port.');
  }
}

/** Fetches the programs from the Kubernetes, etcd and CoreDNS projects, or from mirrors of their sites. */
export async function download(order: Order): Promise<void> {
  const { version } = order.release;
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) {
    const remedy = 'Name a folder that holds the programs with --bin-dir.';
    throw unavailable('UnsupportedSystem', `Slipway has no downloads for ${process.arch}`, remedy);
  }
  const kubernetes = `${site('SLIPWAY_KUBERNETES_MIRROR')}/v${version}/bin/linux/${architecture}`;
  const [etcd, coredns] = [site('SLIPWAY_ETCD_MIRROR'), site('SLIPWAY_COREDNS_MIRROR')];
  order.log.info(`Downloading Kubernetes ${version}, etcd and CoreDNS (once; they are then cached)...`);
  const agent = proxyAgent();
  const transfer = { ...order, architecture, dispatcher: agent.compose(interceptors.redirect({ maxRedirections: 5 })) };
  try {
    await downloadEtcd(etcd, transfer);
    for (const program of KUBERNETES_PROGRAMS) await saveVerified(kubernetes, program, `${program}.sha256`, transfer);
    await downloadCoreDns(coredns, transfer);
  } finally {
    await agent.destroy();
  }
}
