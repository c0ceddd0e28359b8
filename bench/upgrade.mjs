// A real master and two workers go from 1.33.4 to 1.34.3, with drains. It needs root.
// kubeadm needs hosts and images of its own, so it is not run here: set KUBEADM_SECONDS to its time on this machine.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { compare, ENTRY, sideBySide, timed } from './measure.mjs';

const RUNS = Number(process.env.RUNS ?? 3);
const CONFIG = {
  apiVersion: 'v1',
  metadata: { name: 'bench' },
  baseDomain: 'example.test',
  controlPlane: { name: 'master', replicas: 1 },
  compute: [{ name: 'worker', replicas: 2 }],
  platform: { local: { nodes: 'real' } },
};

async function timeUpgrade() {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  const slipway = (...args) => execa(process.execPath, [ENTRY, ...args, '--dir', dir]);
  try {
    writeFileSync(join(dir, 'install-config.yaml'), JSON.stringify(CONFIG));
    await slipway('create', 'cluster', '--release', '1.33.4');
    return await timed(() => slipway('upgrade', '--to', '1.34.3', '--timeout', '10m'));
  } finally {
    await slipway('destroy', 'cluster').catch(() => undefined);
    rmSync(dir, { recursive: true, force: true });
  }
}

export default async function upgrade() {
  if (process.getuid() !== 0) return console.log('upgrade: not measured, since real nodes need root');
  const [ours] = await sideBySide(RUNS, [timeUpgrade]);
  const kubeadm = Number(process.env.KUBEADM_SECONDS) || undefined;
  compare('upgrade of 1 master and 2 workers', [ours, kubeadm], 'kubeadm (timed separately)', 0.5);
}
