// The commands that read files.
import { join } from 'node:path';
import { writeLargeMustGather } from '../large-must-gather.mjs';
import { timeCommand } from '../measure.mjs';
import * as input from './inputs.mjs';

export default async function timeAll(home, factor) {
  const healthy = join(home, 'healthy');
  writeLargeMustGather(healthy, { nodes: 20 * factor, pods: 800 * factor, events: 2000 * factor });
  const [capture, intervals] = [input.capture(home, 100 * factor), input.intervals(home, 2000 * factor)];
  const [inventory, dir] = [input.inventory(home, 100 * factor), input.config(home, 100 * factor)];
  const search = ['--runs', input.runs(home, 50 * factor), '--index', join(home, 'index')];
  const commands = {
    'create install-config, 100 workers': [0, 'create', 'install-config', '--dir', dir],
    'create manifests, 100 workers': [0, 'create', 'manifests', '--dir', dir],
    'diagnose a must-gather, 20 nodes and 800 pods': [0, 'diagnose', healthy],
    ...Object.fromEntries(
      ['text', 'json', 'junit', 'html'].map((form) => [
        `diagnose -o ${form}, 100 machines`,
        [10, 'diagnose', capture, '-o', form],
      ]),
    ),
    'diagnose a paste, 500 rows': [10, 'diagnose', input.paste(home, 500 * factor)],
    'diagnose an install log, 2,000 lines': [10, 'diagnose', input.installLog(home, 2000 * factor)],
    'diagnose 2,000 intervals': [10, 'diagnose', intervals, '-o', 'json'],
    'diagnose -o html, 2,000 intervals': [10, 'diagnose', intervals, '-o', 'html'],
    'diagnose JUnit, 2,000 tests': [0, 'diagnose', input.junit(home, 2000 * factor)],
    'preflight a must-gather, 20 nodes and 800 pods': [0, 'preflight', healthy],
    'preflight an inventory, 100 hosts': [0, 'preflight', '-i', inventory, '--to', '3.9'],
    'inventory list, 100 hosts': [0, 'inventory', 'list', '-i', inventory],
    'ci search, 50 runs, the first': [0, 'ci', 'search', 'web-3 did', ...search],
    'ci search, 50 runs, again': [0, 'ci', 'search', 'web-3 did', ...search],
    'ci search, 50 runs, another pattern': [0, 'ci', 'search', 'web-[45] did', ...search],
  };
  const seconds = {};
  for (const [work, [status, ...args]] of Object.entries(commands)) seconds[work] = await timeCommand(args, status);
  return seconds;
}
