// A cluster on the bed's servers, driven by the built command and by oc from inside the bed's network.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { expect } from 'vitest';
import { ENTRY, scratch } from '../support/cli.ts';
import { installConfig } from './bed/layout.ts';

export function metalCluster({ lab, secure }) {
  const dir = scratch();
  const env = { KUBECONFIG: join(dir, 'auth/kubeconfig'), KUBECACHEDIR: scratch() };
  const slipway = (...args) => lab.run(process.execPath, [ENTRY, ...args, '--dir', dir], { reject: false, all: true });
  const oc = async (...args) =>
    (await lab.run(process.env.OC ?? 'oc', ['-n', 'openshift-machine-api', ...args], { env })).stdout;
  return {
    dir,
    slipway,
    oc,
    get: async (kind) => JSON.parse(await oc('get', kind, '-o', 'json')).items,
    configure: (hosts, workers) =>
      writeFileSync(join(dir, 'install-config.yaml'), dump(installConfig(secure.ca, hosts, workers))),
    expectExit: async (code, ...args) => {
      const result = await slipway(...args);
      expect(result.exitCode, result.all).toBe(code);
      return result;
    },
  };
}
