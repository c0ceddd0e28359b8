// What needs no API server: the ways in which one can be absent.
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readCluster } from '../../../src/evidence/live/read-cluster.ts';
import { createAuthority, issue } from '../../../src/pki/certificates.ts';
import { scratch, slipway, slipwayJson } from '../../support/cli.ts';
import { RecordingSink, recorded, tree, yaml } from '../../support/evidence.ts';

async function listening(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return `https://127.0.0.1:${server.address().port}`;
}

async function closedPort() {
  const server = createServer();
  const address = await listening(server);
  await once(server.close(), 'close');
  return address;
}

async function outageAt(connection) {
  const sink = new RecordingSink();
  await readCluster(connection, sink);
  expect([sink.objects, sink.kinds.size]).toEqual([[], 0]);
  return sink.outage;
}

test('a server that is down is unreachable', async () => {
  const server = await closedPort();
  expect(await outageAt({ server })).toEqual({ server, reason: expect.stringContaining('ECONNREFUSED') });
});

test('so is one that accepts a connection and says nothing', async () => {
  const server = await listening(createServer());
  expect(await outageAt({ server })).toEqual({ server, reason: 'it did not answer within 5s' });
});

test('so is one whose certificate has expired', async () => {
  vi.setSystemTime('2001-01-01');
  const authority = await createAuthority('test');
  const serving = await issue(authority, { name: 'server', hosts: ['127.0.0.1'] });
  vi.useRealTimers();
  const server = await listening(createTlsServer(serving));
  expect(await outageAt({ server, ca: authority.cert })).toEqual({ server, reason: 'certificate has expired' });
});

const LOGS = {
  '.openshift_install.log': 'level=info msg="Login with user kubeadmin, and password: Ab1cd-EFg2h-ijK3l-mnOp4"\n',
  'state/logs/etcd.log': 'no space left on device\n',
  'state/logs/failures.json': '[{"name": "etcd"}]\n',
  'state/pki/ca.key': 'the key of the cluster',
};

test('gather takes the logs of a cluster whose API server is down, and records why', async () => {
  const server = await closedPort();
  const kubeconfig = yaml({
    clusters: [{ name: 'c', cluster: { server } }],
    users: [{ name: 'u', user: { token: 'the-token-of-the-admin' } }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  });
  const dir = tree({ ...LOGS, 'auth/kubeconfig': kubeconfig });
  const { exitCode, report } = await slipwayJson(['gather', '--dir', dir, '--dest', scratch()]);
  expect([exitCode, report.files, statSync(report.archive).mode & 0o777]).toEqual([0, 5, 0o600]);
  const content = gunzipSync(readFileSync(report.archive)).toString();
  expect(content).toMatch(/Login with user[\s\S]*no space left[\s\S]*"name": "etcd"/);
  expect(content).not.toMatch(/Ab1cd|the key of|the-token/);
  const sink = await recorded(report.archive);
  expect([sink.outage, sink.texts]).toEqual([await outageAt({ server }), []]);
});

test('gather takes the log of an install that never had a kubeconfig', async () => {
  const dest = join(scratch(), 'early.tar.gz');
  const { exitCode, stdout } = await slipway(['gather', '--dir', tree(LOGS), '--dest', dest]);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringContaining('Not gathered: the cluster: cannot use the kubeconfig'),
  ]);
  expect((await recorded(dest)).losses).toEqual([expect.stringMatching(/^the cluster: cannot use the kubeconfig/)]);
});

test('gather overwrites nothing', async () => {
  const dest = join(scratch(), 'taken.tar.gz');
  writeFileSync(dest, 'mine');
  const { exitCode, stderr } = await slipway(['gather', '--dir', tree(LOGS), '--dest', dest]);
  expect([exitCode, readFileSync(dest, 'utf8')]).toEqual([1, 'mine']);
  expect(stderr).toContain('it exists already');
});
