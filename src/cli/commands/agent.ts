import type { Command } from 'commander';

export function addAgentCommands(program: Command): void {
  program
    .command('agent')
    .description('make this host a node: run its container runtime, kubelet and pod network')
    .requiredOption('--config <file>', "the host's join config, as JSON")
    .action(async ({ config }: { config: string }) => (await import('../actions/agent.ts')).agent(config));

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
