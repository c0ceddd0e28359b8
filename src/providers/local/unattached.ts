import type { Machine } from '../../api/machine.ts';
import { isProvisioned } from '../../api/machine-state.ts';
import type { Instance, Provider } from '../provider.ts';
import { identify, interfacesOf } from './addressing.ts';
import { readSpec } from './spec.ts';

function instanceOf(machine: Machine): Instance {
  const { name, uid: id = '' } = machine.metadata;
  const { fault, instanceType: type = 'simulated' } = readSpec(machine);
  const number = Number.parseInt(id.slice(0, 6), 16);
  const interfaces =
    fault === 'wrong-address'
      ? interfacesOf(number % 8192, ['10.0.0.0/8'], 1)
      : interfacesOf(number, ['10.0.0.0/8'], 0);
  const known = identify({ name, id, number, type, hostname: name, interfaces, fault });
  if (fault === 'never-joins') return { ...known, type, state: 'running' };
  return { ...known, type, state: 'stopped', message: 'the operator was given no local platform to boot it on' };
}

/**
 * The local provider on an API server that Slipway did not install. There is no platform, so nothing boots and
 * nothing is stored: each instance follows from its Machine. Whoever runs the server brings the Nodes.
 */
export const unattachedProvider: Provider = {
  find: async (machine) => (isProvisioned(machine) ? instanceOf(machine) : undefined),
  create: async (machine) => instanceOf(machine),
  delete: async () => true,
  watch: () => undefined,
};
