import { type Lack, nodeLacks, refuseIfLacking, runProgram } from '../../../node/agent/programs.ts';
import { PAUSE_PROGRAMS } from '../../../node/images/built-in.ts';
import { messageOf } from '../../../system/errors.ts';
import { missingControllers } from './cgroups.ts';
import { HOST_NAMESPACES } from './host.ts';

const HOST_PROGRAMS = {
  unshare: 'util-linux',
  nsenter: 'util-linux',
  pivot_root: 'util-linux',
  umount: 'mount',
  sh: 'dash',
  ldd: 'libc-bin',
  ...Object.fromEntries(PAUSE_PROGRAMS.map((name) => [name, 'coreutils'])),
};

/** Throws one error that names everything that this machine lacks to run real nodes. */
export async function checkRealNodes(): Promise<void> {
  const lacks = nodeLacks(HOST_PROGRAMS);
  if (process.platform === 'linux') {
    for (const controller of await missingControllers()) {
      lacks.push({ problem: `the cgroup controller ${controller} is not enabled in /sys/fs/cgroup` });
    }
  }
  if (lacks.length === 0) lacks.push(...(await kernelLacks()));
  refuseIfLacking(lacks);
}

/** Root in a container, or on a small kernel, may still be unable to. Each trial runs in namespaces that end with it. */
async function kernelLacks(): Promise<Lack[]> {
  const trials = {
    namespaces: [...HOST_NAMESPACES, '--cgroup', 'env'],
    bridges: ['--net', 'ip', 'link', 'add', 'trial', 'type', 'bridge'],
    'veth links': ['--net', 'ip', 'link', 'add', 'trial', 'type', 'veth'],
    nftables: ['--net', 'nft', 'add table inet trial'],
  };
  const outcomes = Object.entries(trials).map(([feature, args]) =>
    runProgram('unshare', args).then(
      () => [],
      (error: unknown) => [{ problem: `the kernel does not allow ${feature}: ${messageOf(error)}` }],
    ),
  );
  return (await Promise.all(outcomes)).flat();
}
