import { type Command, Option } from 'commander';
import { SECOND } from '../../system/duration.ts';
import type { MonitorOptions } from '../actions/monitor.ts';
import { dirOption, duration, kubeconfigOption, outputOption } from '../options.ts';

export function addMonitorCommand(program: Command): void {
  program
    .command('monitor')
    .description('record what operators, nodes and machines do, and test that no operator raises an alarm')
    .usage('[options] [-- command...]')
    .argument('[command...]', 'watch for as long as this runs; with none, until Ctrl-C')
    .addOption(dirOption())
    .addOption(kubeconfigOption())
    .option('--junit <file>', 'write the tests as JUnit XML')
    .option('--intervals <file>', "write the intervals as OpenShift's JSON")
    .option('--exceptions <file>', 'known faults, which flake where they would fail')
    .option('--duration <duration>', 'with no command, stop after this long', duration)
    .addOption(
      new Option('--max-gap <duration>', 'fail if the API server is away for longer')
        .argParser(duration)
        .default(2 * SECOND, '2s'),
    )
    .addOption(outputOption())
    .addHelpText(
      'after',
      '\nExit code: 0 passed or flaked, 10 a test failed, 1 the command failed, 4 the cluster could not be watched.',
    )
    .action(async (command: string[], options: MonitorOptions) =>
      (await import('../actions/monitor.ts')).monitor(command, options),
    );
}
