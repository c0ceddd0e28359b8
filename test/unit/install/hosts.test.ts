import { execFileSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { machine } from 'node:os';
import { format } from 'node:util';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hostProblems } from '../../../src/install/hosts/host-problems.ts';
import { hostsFiles, registryEnvironment } from '../../../src/node/agent/registries.ts';
import { forBulk, sshArguments } from '../../../src/providers/ssh/shell.ts';
import { readSurvey } from '../../../src/providers/ssh/survey.ts';
import { scratch, slipwayJson } from '../../support/cli.ts';

const NOW = 1_800_000_000_000;
const FIT = {
  clock: NOW / 1000,
  uid: 0,
  system: 'Linux',
  machine: machine(),
  glibc: 'glibc 2.36',
  systemd: 'yes',
  cni: '/usr/lib/cni',
  free: ['/var/lib 9000000', '/opt 9000000'],
};

function problemsOf(changes, role = 'worker') {
  const lines = Object.entries({ ...FIT, ...changes }).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => format('slipway:%s=%s', key, value)),
  );
  return hostProblems(readSurvey(['Welcome to the host', ...lines].join('\r\n'), NOW, NOW + 500), role, 'ours');
}

test.each([
  [{}, []],
  [{ listening: [22, 6443] }, []],
  [{ cluster: 'ours', listening: 10_250, kubelet: 'yes' }, []],
  [{ cluster: 'theirs' }, ['another cluster']],
  [{ uid: 1000 }, ['ansible_become']],
  [
    { clock: NOW / 1000 - 61, swap: 'yes', missing: ['ctr', 'containerd'] },
    ['(Debian packages: containerd)', 'swap', '1m0s off'],
  ],
  [{ free: ['/var/lib 1048576', '/opt 9000000'], systemd: undefined }, ['systemd', '1.0 GiB free in /var/lib']],
])('a host with %j', (changes, expected) => {
  expect(problemsOf(changes)).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test("a master needs the control plane's ports too", () => {
  expect(problemsOf({ listening: [22, 6443] }, 'master')).toEqual([expect.stringContaining('6443')]);
});

test("any text reaches a host's script as one argument, unchanged", () => {
  const text = fc.string({ unit: fc.constantFrom(...'a \'"`$();&|<>*?\\\n#~é'.split('')) });
  fc.assert(
    fc.property(text, (argument) => {
      const command = sshArguments({ host: 'h', args: [], sudo: false }, 'printf %s "$1"', [argument]).at(-1);
      expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe(argument);
    }),
    { seed: 1, numRuns: 40 },
  );
});

test.each([
  ['aes256-ctr,aes256-gcm@openssh.com', 'aes256-gcm@openssh.com,aes256-ctr'],
  ['aes256-ctr', 'aes256-ctr'],
])("a copy keeps to the ciphers of the user's settings, %s", async (allowed, used) => {
  const config = join(scratch(), 'config');
  writeFileSync(config, `Ciphers ${allowed}\n`);
  const target = await forBulk({ host: '127.0.0.1', args: ['-F', config], sudo: false }, new AbortController().signal);
  expect(execFileSync('ssh', ['-G', ...sshArguments(target, '')], { encoding: 'utf8' })).toContain(`ciphers ${used}\n`);
});

test('mirrors become prefixes, and the cluster is kept from the proxy', () => {
  const mirrors = [{ source: 'source.test/team', mirrors: ['mirror.test:5000/copy/team'] }];
  expect(hostsFiles({ mirrors }).get('source.test')).toContain('[host."https://mirror.test:5000/v2/copy"]');
  const networks = { machineNetworks: [], serviceNetworks: ['172.30.0.0/16'], clusterNetworks: [] };
  const { NO_PROXY } = registryEnvironment({
    networks,
    registries: { proxy: { httpProxy: 'http://proxy.test', noProxy: '.lab.test' } },
  });
  expect(NO_PROXY.split(',')).toEqual(expect.arrayContaining(['172.30.0.0/16', '.svc', '.lab.test']));
});

test.each([
  ['openshift_schedulable=false', 10, /console/],
  [`ansible_ssh_common_args='-o StrictHostKeyChecking=no'`, 3, /hosts:2: host keys are always verified/],
])('an inventory with %s is refused before any host is contacted', async (variable, exit, message) => {
  const dir = scratch();
  writeFileSync(join(dir, 'hosts'), `[masters]\n127.0.0.1 ansible_port=1 ${variable}\n`);
  const { exitCode, report } = await slipwayJson(['create', 'cluster', '--dir', dir, '-i', join(dir, 'hosts')]);
  expect([exitCode, report.causes[0].message, readdirSync(dir)]).toEqual([
    exit,
    expect.stringMatching(message),
    ['hosts'],
  ]);
});
