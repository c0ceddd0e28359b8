// The commands that work on a cluster, here one of 10 simulated workers.
import { join } from 'node:path';
import { kit } from '../bare-cluster.mjs';
import { timeCommand } from '../measure.mjs';
import { config } from './inputs.mjs';

export default async function timeAll(home, factor) {
  const dir = config(home, 10 * factor);
  const seconds = {};
  const time = async (work, ...more) => {
    seconds[`${work}, 10 workers`] = await timeCommand([...work.split(' '), '--dir', dir, ...more]);
  };
  try {
    await time('create cluster', '--release', '1.33.4');
    await time('wait-for install-complete');
    await time('diagnose');
    await time('preflight', '--to', '1.34.3');
    await time('gather', '--dest', join(home, 'gathered.tar.gz'));
    await time('monitor', '--', 'true');
    await time('backup');
    await time('stop');
    await time('start');
    await time('restore', '--yes');
    await time('upgrade', '--to', '1.34.3');
    await time('fault reboot', (await new kit.ClusterDirectory(dir).platform.instances.names()).at(-1));
  } finally {
    await time('destroy cluster');
  }
  return seconds;
}
