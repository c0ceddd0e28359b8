import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { daemonOf, findDaemons, isRunning, startDaemon, stopDaemon } from '../../../src/system/processes.ts';
import { scratch } from '../../support/cli.ts';

test('a daemon is known to run from its first moment, as the same one that a later search finds', async () => {
  const owner = randomUUID();
  const spec = { name: 'sleeper', command: 'sleep', args: ['60'] };
  const daemon = daemonOf(await startDaemon(owner, spec, join(scratch(), 'log')));
  expect(isRunning(daemon)).toBe(true);
  await expect.poll(() => findDaemons(owner).get('sleeper'), { timeout: 30_000 }).toEqual(daemon);
  await stopDaemon(daemon, 0);
  expect(isRunning(daemon)).toBe(false);
});
