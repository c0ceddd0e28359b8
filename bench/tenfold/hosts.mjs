// The commands that work on real nodes, here a master and one worker. It needs root.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import fixtures from '../kubeadm/fixtures.mjs';
import { SlipwayOverSsh } from '../kubeadm/slipway.mjs';
import { timeCommand, timed } from '../measure.mjs';
import { write } from './inputs.mjs';

async function overSsh(home, factor, seconds) {
  const cluster = new SlipwayOverSsh(Array.from({ length: factor }, (_, index) => `w${index + 1}`));
  const time = async (work, run) => {
    seconds[`${work}, 1 worker over ssh`] = await timed(run ?? (() => cluster.slipway(...work.split(' '))));
  };
  try {
    await cluster.boot();
    await time('create cluster', () => cluster.install('1.33.4'));
    await time('backup');
    await time('upgrade', () => cluster.upgrade('1.34.3'));
    const bundle = ['extra', '--address', '192.168.77.99', '--to', join(home, 'extra.tar')];
    await time('create join-bundle', () => cluster.slipway('create', 'join-bundle', ...bundle));
    await time('destroy cluster --yes');
  } finally {
    await cluster.dispose();
  }
}

async function onLocalNodes(home, factor, seconds) {
  const files = { '/data': write(home, 'data', randomBytes(2e7 * factor)) };
  const archive = join(home, 'image.tar');
  await fixtures.writeImage({ name: fixtures.IMAGE, files, links: {}, config: {} }, home, archive);
  const cluster = new fixtures.RealCluster(fixtures.realConfig({ workers: 1 }));
  try {
    await timeCommand(['create', 'cluster', '--dir', cluster.dir]);
    seconds['image import, 20 MB'] = await timeCommand(['image', 'import', archive, '--dir', cluster.dir]);
  } finally {
    await cluster.dispose();
  }
}

export default async function timeAll(home, factor) {
  const seconds = {};
  if (process.getuid() === 0) for (const part of [overSsh, onLocalNodes]) await part(home, factor, seconds);
  else if (factor === 1) console.log('hosts: not measured, since it needs root');
  return seconds;
}
