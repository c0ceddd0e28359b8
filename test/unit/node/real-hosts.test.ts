import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hierarchiesIn } from '../../../src/providers/local/real/cgroups.ts';
import { agentLog, hostFailures } from '../../../src/providers/local/real/host-logs.ts';
import { bridgeCommands, interfaceCommands, portOf } from '../../../src/providers/local/real/wiring.ts';
import { scratch } from '../../support/cli.ts';

describe("hosts' cgroups", () => {
  test('go under the root in version 2', () => {
    const mounts = '35 24 0:30 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n';
    expect(hierarchiesIn(mounts, '0::/user.slice/session-1.scope\n')).toEqual([
      { mount: '/sys/fs/cgroup', parent: '/sys/fs/cgroup' },
    ]);
  });

  test("go under the caller's in version 1, also in a container", () => {
    const mounts = `36 27 0:32 / /sys/fs/cgroup rw - tmpfs tmpfs rw,mode=755
37 36 0:33 / /sys/fs/cgroup/cpu,cpuacct rw shared:3 - cgroup cgroup rw,cpu,cpuacct
38 36 0:34 /docker/abc /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory
39 36 0:35 / /sys/fs/cgroup/systemd rw - cgroup cgroup rw,xattr,name=systemd
40 36 0:36 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw
41 32 0:34 / /srv/elsewhere rw - cgroup cgroup rw,memory\n`;
    const membership = '3:name=systemd:/a.scope\n2:memory:/docker/abc/job\n1:cpu,cpuacct:/\n0::/b\n';
    expect(hierarchiesIn(mounts, membership).map(({ parent }) => parent)).toEqual(
      ['cpu,cpuacct', 'memory/job', 'systemd/a.scope', 'unified/b'].map((path) => `/sys/fs/cgroup/${path}`),
    );
  });
});

describe('wiring', () => {
  const interfaces = [
    { network: 0, cidrs: ['10.0.3.74/26'] },
    { network: 1, cidrs: ['198.18.0.10/19'] },
  ];
  const lines = (commands) => commands.map((words) => words.join(' '));

  test('only the machine network is a default route, to its first address', () => {
    expect(lines(interfaceCommands(interfaces, '/proc/1/ns/net')).filter((line) => line.startsWith('route'))).toEqual([
      'route add default via 10.0.3.65',
    ]);
  });

  test('a bridge is made once, and holds the gateway', () => {
    expect(lines(bridgeCommands(interfaces[1], ['net0']))[0]).toMatch(
      /^link add net1 address 02(:[0-9a-f]{2}){5} type bridge$/,
    );
    expect(lines(bridgeCommands(interfaces[1], ['net1']))).toEqual([
      'address replace 198.18.0.1/19 dev net1',
      'link set net1 up',
    ]);
  });

  test('ports have distinct names that the kernel accepts', () => {
    const ports = Array.from({ length: 5000 }, (_, n) => portOf({ cidrs: [`10.0.${n >> 8}.${n & 255}/16`] }));
    expect(new Set(ports.filter((port) => port.length <= 15)).size).toBe(5000);
  });
});

describe("a host's failures", () => {
  function diskWith(log) {
    const disk = scratch();
    mkdirSync(dirname(agentLog(disk)), { recursive: true });
    writeFileSync(agentLog(disk), log);
    writeFileSync(
      join(dirname(agentLog(disk)), 'failures.json'),
      JSON.stringify([{ name: 'etcd', count: 5, logFile: '/var/log/slipway/etcd.log' }]),
    );
    return disk;
  }

  test('name logs by their place on the machine', async () => {
    const disk = diskWith('error: once\n{"msg":"started etcd"}\n');
    expect(await hostFailures(disk)).toEqual([
      { name: 'etcd', count: 5, logFile: join(disk, 'var/log/slipway/etcd.log') },
    ]);
  });

  test("are not the last boot's", async () => {
    expect(await hostFailures(diskWith(''))).toEqual([]);
  });

  test('include an agent that keeps ending', async () => {
    expect(await hostFailures(diskWith('error: no keys\nDo this.\n'.repeat(3)))).toMatchObject([
      { name: 'agent', count: 3, message: 'exited: no keys' },
    ]);
  });
});
