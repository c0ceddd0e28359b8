import type { Command } from 'commander';
import { saveMemory } from '../../system/self.ts';

export function addAgentCommands(program: Command): void {
  program
    .command('agent')
    .description('make this host a node: run its container runtime, kubelet and pod network')
    .requiredOption('--config <file>', "the host's join config, as JSON")
    .hook('preAction', saveMemory)
    .action(async ({ config }: { config: string }) => {
      const later = await (await import('../../node/update/agent-code.ts')).laterAgent();
      if (later === undefined) return (await import('../actions/agent.ts')).agent(config);
      // Its entry file runs this same command line, and from then on it is the program that this process runs.
      process.argv[1] = later;
      await import(later);
    });

  program
    .command('agent-reset', { hidden: true })
    .action(async () => (await import('../../providers/ssh/reset.ts')).resetHost());

  program
    .command('local-boot', { hidden: true })
    .action(async () => (await import('../../providers/local/real/boot.ts')).bootHost());

  program
    .command('local-switch', { hidden: true })
    .argument('<platform>')
    .action(async (platform: string) => (await import('../../providers/local/real/relay.ts')).runRelay(platform));
}
