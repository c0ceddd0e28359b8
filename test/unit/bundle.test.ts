import { join } from 'node:path';
import { expect, test } from 'vitest';
import { slipway } from '../support/cli.ts';
import { tree } from '../support/evidence.ts';

test('reading a kubeconfig uses nothing that a later Node warns of', async () => {
  const kubeconfig = join(tree({ config: 'apiVersion: v1\nkind: Config\n' }), 'config');
  const env = { NODE_OPTIONS: '--pending-deprecation' };
  const { all } = await slipway(['diagnose', '--kubeconfig', kubeconfig], { env });
  expect(all).toContain(kubeconfig);
  expect(all).not.toContain('DeprecationWarning');
});
