import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAgentCommands } from './commands/agent.ts';
import { addConsoleCommand } from './commands/console.ts';
import { addCiCommands } from './commands/ci.ts';
import { addDaemonCommands } from './commands/daemons.ts';
import { addDiagnose } from './commands/diagnose.ts';
import { addImageCommands } from './commands/image.ts';
import { addInventoryCommands } from './commands/inventory.ts';
import { addPreflight } from './commands/preflight.ts';
import { addInstallCommands } from './commands/install.ts';
import { addGatherCommand } from './commands/gather.ts';
import { addMonitorCommand } from './commands/monitor.ts';
import { addUpgradeCommand } from './commands/upgrade.ts';

/** Each file in commands/ declares commands and loads their code only when one runs, which keeps `--help` fast. */
export function buildProgram(): Command {
  const program = new Command('slipway').description(manifest.description).version(manifest.version).exitOverride();
  addInstallCommands(program);
  addUpgradeCommand(program);
  addDiagnose(program);
  addPreflight(program);
  addInventoryCommands(program);
  addConsoleCommand(program);
  addMonitorCommand(program);
  addCiCommands(program);
  addImageCommands(program);
  addDaemonCommands(program);
  addGatherCommand(program);
  addAgentCommands(program);
  return program;
}
