#!/usr/bin/env node
import { setMaxListeners } from 'node:events';
import { CommanderError } from 'commander';
import { Exit } from '../system/errors.ts';
import { buildProgram } from './program.ts';

// One signal ends thousands of watches and timers.
setMaxListeners(0);
// A reader that has seen enough, such as `head`, or a closed terminal, is no reason to stop work half-way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await buildProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError && error.exitCode === 0) {
    process.exitCode = Exit.success;
  } else {
    const { reportFailure } = await import('./failure.ts');
    process.exitCode = reportFailure(error, process.argv);
  }
}
