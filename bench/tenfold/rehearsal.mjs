// A rehearsal of bare metal, in which every machine goes through a simulated host.
import { timeCommand } from '../measure.mjs';
import { bareMetalConfig } from './inputs.mjs';

export default async function timeAll(home, factor) {
  const dir = ['--dir', bareMetalConfig(home, 20 * factor)];
  try {
    return { 'create cluster --rehearse, 20 hosts': await timeCommand(['create', 'cluster', '--rehearse', ...dir]) };
  } finally {
    await timeCommand(['destroy', 'cluster', ...dir]);
  }
}
