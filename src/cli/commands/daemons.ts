import { type Command, InvalidArgumentError, Option } from 'commander';
import { dirOption, kubeconfigOption } from '../options.ts';

function listenAddress(text: string): { host: string; port: number } {
  const [, name, ipv6, port] = /^(?:([\w.-]+)|\[([\da-f:.]+)\]):(\d{1,5})$/i.exec(text) ?? [];
  const host = name ?? ipv6;
  if (host === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError('Give a host and a port, such as 127.0.0.1:9099 or [::1]:9099.');
  return { host, port: Number(port) };
}

/** The commands that run until they are stopped. */
export function addDaemonCommands(program: Command): void {
  program
    .command('operator')
    .description('run the controllers against an API server, and install the CRDs that it lacks')
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--only <names>', 'run only these operators, such as machine-api,machine-approver', (text) =>
      text.split(','),
    )
    .option(
      '--metrics-address <host:port>',
      'serve /metrics, /healthz and /readyz here (default: a free port on loopback)',
      listenAddress,
    )
    .addOption(new Option('--platform <dir>').hideHelp())
    .addOption(new Option('--on-hosts <site>').hideHelp())
    .addOption(new Option('--supervised <connection>').hideHelp())
    .action(async (options) => (await import('../actions/operator.ts')).operator(options));

  program
    .command('platform', { hidden: true })
    .addOption(dirOption().makeOptionMandatory())
    .action(async (options) => (await import('../actions/platform.ts')).platform(options));
}
