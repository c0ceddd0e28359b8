import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { Namespaces } from '../../src/api/resources.ts';
import { Client } from '../../src/kube/client.ts';
import { issueCredentials, operatorConnection } from '../../src/node/control-plane/credentials.ts';
import { renewCredentials } from '../../src/node/control-plane/upkeep.ts';
import { silentLog } from '../../src/system/log.ts';
import { pause } from '../../src/system/waiting.ts';
import { startApiServer } from '../support/api-server.ts';

async function servedCertificate({ address, apiPort }) {
  const socket = connect({ host: address, port: apiPort, rejectUnauthorized: false });
  await once(socket, 'secureConnect');
  const certificate = new X509Certificate(socket.getPeerCertificate().raw);
  socket.destroy();
  return certificate;
}

test('a running API server and the operators get new certificates before theirs expire', async () => {
  const server = await startApiServer();
  const ending = new AbortController();
  onTestFinished(() => (ending.abort(), server.stop()));
  const config = { ...server.config, certificateLifetime: 12_000 };
  await issueCredentials(config);
  const renewing = renewCredentials(config, undefined, { log: silentLog, signal: ending.signal });
  const timeLeft = async () => Date.parse((await servedCertificate(config)).validTo) - Date.now();
  await expect.poll(timeLeft).toBeLessThan(12_000);
  const old = await operatorConnection(config.dataDir);

  await pause(14_000);
  const listAs = (connection) => new Client(connection, { signal: ending.signal }).list(Namespaces);
  await expect(listAs(old)).rejects.toMatchObject({ status: 401 });
  expect((await listAs(await operatorConnection(config.dataDir))).items).not.toEqual([]);
  ending.abort();
  await renewing;
});
