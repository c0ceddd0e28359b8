import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAgentConfig } from '../../../src/node/agent/config.ts';
import { kubeletArgs, kubeletConfig } from '../../../src/node/agent/kubelet.ts';
import { refuseIfLacking } from '../../../src/node/agent/programs.ts';
import { scratch } from '../../support/cli.ts';

const TOKEN = 'abcdef.0123456789abcdef';
const config = {
  join: {
    nodeName: 'worker-0',
    release: '1.34.3',
    server: 'https://10.0.0.10:6443',
    ca: 'certificate',
    token: TOKEN,
    providerID: 'local:///1',
    nodeIPs: ['10.0.0.11', 'fd00::b'],
    labels: { zone: 'a', empty: '' },
    taints: [{ key: 'dedicated', effect: 'NoSchedule' }],
    networks: {
      machineNetworks: ['10.0.0.0/16'],
      serviceNetworks: ['172.30.0.0/16'],
      clusterNetworks: [{ cidr: '10.128.0.0/14', hostPrefix: 23 }],
    },
  },
};

function read(text) {
  const file = join(scratch(), 'agent.json');
  writeFileSync(file, text);
  return readAgentConfig(file);
}

test('reads a config saved with a BOM and CRLF', async () => {
  expect(await read(`\uFEFF${JSON.stringify(config, null, '\t').replaceAll('\n', '\r\n')}`)).toEqual(config);
});

test('names every wrong or unknown field at once', async () => {
  const wrong = { join: { ...config.join, server: 'http://10.0.0.10', nodeIPs: ['ten'], lables: {} } };
  const { exit, message } = await read(JSON.stringify(wrong)).catch((error) => error);
  expect(exit).toBe(3);
  for (const field of ['join.server', 'join.nodeIPs[0]', 'lables']) expect(message).toContain(field);
});

test('never quotes a file that does not parse', async () => {
  await expect(read(`{"token": ${TOKEN}}`)).rejects.toThrow(/agent.json: is not JSON in UTF-8$/);
});

test('the kubelet registers as the config says, and lets in nobody unknown', () => {
  expect(kubeletArgs(config.join)).toEqual(
    expect.arrayContaining([
      '--hostname-override=worker-0',
      '--node-ip=10.0.0.11,fd00::b',
      '--node-labels=zone=a,empty=',
    ]),
  );
  expect(kubeletConfig(config)).toMatchObject({
    providerID: 'local:///1',
    registerWithTaints: config.join.taints,
    authentication: { anonymous: { enabled: false } },
    authorization: { mode: 'Webhook' },
    readOnlyPort: 0,
    rotateCertificates: true,
    serverTLSBootstrap: true,
  });
});

test('only a host that shares its disk stops guarding it', () => {
  expect(kubeletConfig(config)).not.toHaveProperty('evictionHard');
  expect(kubeletConfig({ ...config, sharedMachine: true })).toHaveProperty('imageGCHighThresholdPercent', 100);
});

test('one error names all that a machine lacks, and each package once', () => {
  const lacks = [
    { problem: 'they need root' },
    ...['containerd', 'ctr'].map((name) => ({ problem: `${name} is not installed`, package: 'containerd' })),
  ];
  expect(() => refuseIfLacking(lacks)).toThrow(
    expect.objectContaining({
      exit: 4,
      message: expect.stringMatching(
        /root\n.*containerd is not installed.*\n.*ctr is not installed \(package containerd\)/,
      ),
      remedy: expect.stringContaining('apt-get install containerd. '),
    }),
  );
});
