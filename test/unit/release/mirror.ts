import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { create } from 'tar';
import { onTestFinished } from 'vitest';
import { KUBERNETES_PROGRAMS } from '../../../src/release/programs.ts';
import { scratch } from '../../support/cli.ts';

const ARCHITECTURE = process.arch === 'x64' ? 'amd64' : process.arch;
const ETCD = `etcd-v3.4.37-linux-${ARCHITECTURE}`;
const COREDNS = `coredns_1.12.1_linux_${ARCHITECTURE}.tgz`;
export const KUBERNETES_PATH = `/v1.34.3/bin/linux/${ARCHITECTURE}`;

export const sha256 = (content) => createHash('sha256').update(content).digest('hex');

/** A script that answers `--version` as the program would. */
export const standIn = (program, version) =>
  `#!/bin/sh\necho "${program.startsWith('etcd') ? 'etcd Version: ' : 'Kubernetes v'}${version}"\n`;

export function writePrograms(dir, versions) {
  mkdirSync(dir, { recursive: true });
  for (const [program, version] of Object.entries(versions)) {
    writeFileSync(join(dir, program), standIn(program, version), { mode: 0o755 });
  }
  return dir;
}

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** Serves the projects' layouts on loopback. A test may replace a file's content, or put a handler in its place. */
export async function startMirror() {
  const cwd = scratch();
  writePrograms(join(cwd, ETCD), { etcd: '3.4.37', etcdctl: '3.4.37' });
  const archive = await create({ cwd, gzip: true }, [ETCD]).concat();
  const files = new Map();
  files.set(`/v3.4.37/${ETCD}.tar.gz`, archive);
  files.set(
    '/v3.4.37/SHA256SUMS',
    `${sha256('other')}  etcd-v3.4.37-darwin-amd64.zip\n${sha256(archive)}  ${ETCD}.tar.gz\n`,
  );
  writePrograms(cwd, { coredns: '1.12.1' });
  const coredns = await create({ cwd, gzip: true }, ['coredns']).concat();
  files.set(`/v1.12.1/${COREDNS}`, coredns);
  files.set(`/v1.12.1/${COREDNS}.sha256`, `${sha256(coredns)}  ${COREDNS}\n`);
  for (const program of KUBERNETES_PROGRAMS) {
    files.set(`${KUBERNETES_PATH}/${program}`, standIn(program, '1.34.3'));
    files.set(`${KUBERNETES_PATH}/${program}.sha256`, sha256(standIn(program, '1.34.3')));
  }
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const file = files.get(request.url);
    if (typeof file === 'function') file(response);
    else response.writeHead(file ? 200 : 404).end(file);
  });
  return { host: await listen(server), files, requests };
}
