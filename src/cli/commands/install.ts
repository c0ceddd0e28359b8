import type { Command } from 'commander';
import { saveMemory } from '../../system/self.ts';
import { dirOption, duration, kubeconfigOption, logLevelOption, outputOption, wholeNumber } from '../options.ts';

type Actions = typeof import('../actions/install.ts');

function action(command: Command, pick: (actions: Actions) => (...args: never[]) => Promise<void>): void {
  command
    .addOption(outputOption())
    .addOption(logLevelOption())
    .hook('preAction', saveMemory)
    .action(async (...args) => pick(await import('../actions/install.ts'))(...(args as never[])));
}

/** A command that changes a cluster never guesses which. */
function onDirectory(parent: Command, name: string, description: string): Command {
  return parent.command(name).description(description).addOption(dirOption().makeOptionMandatory());
}

function starting(command: Command): Command {
  return command
    .option('--timeout <duration>', 'how long to wait for the cluster (default: 5m locally, else 40m)', duration)
    .option('--bin-dir <dir>', 'take etcd and Kubernetes from this directory');
}

function addCreate(program: Command): void {
  const create = program.command('create').description('create an install-config, manifests or a cluster');
  const target = (name: string, description: string): Command =>
    onDirectory(create, name, description)
      .option('--release <version>', 'the Kubernetes version: 1.33.4 or 1.34.3 (the default)')
      .option('-i, --inventory <path>', 'an Ansible inventory of the hosts to install on, for platform none')
      .option('--rehearse', "run another platform's config on simulated machines, in <dir>/rehearsal");
  action(
    target('install-config', 'write the default install-config.yaml, or check the one that is there'),
    (actions) => actions.installConfig,
  );
  action(
    target('manifests', 'write the manifests, to edit or add to before the install'),
    (actions) => actions.manifests,
  );
  action(starting(target('cluster', 'install a cluster, or resume its install')), (actions) => actions.cluster);
  const bundle = onDirectory(
    create,
    'join-bundle',
    'write all that a worker provisioned by other means needs in order to join',
  )
    .argument('<name>', "its Node's name")
    .requiredOption('--address <ip>', 'its IPv4 address')
    .option('--to <file>', 'where to write the archive (default: <name>.tar)')
    .option('--shared-kernel', 'it is a container, and must leave the kernel and the disk to its machine');
  action(bundle, (actions) => actions.joinBundle);
}

function addWaitFor(program: Command): void {
  const waitFor = program.command('wait-for').description("wait for a stage of an install, Slipway's or OpenShift's");
  const stage = (name: string, description: string): Command =>
    waitFor
      .command(name)
      .description(description)
      .addOption(dirOption())
      .addOption(kubeconfigOption())
      .option('--timeout <duration>', 'how long to wait (default: 5m locally, 60m on bare metal, else 40m)', duration)
      .option('--workers <count>', 'how many workers make the install complete', wholeNumber);
  action(stage('bootstrap-complete', 'wait until the control plane is up'), (actions) => actions.waitForBootstrap);
  const complete = stage('install-complete', 'wait until every operator, machine and the console work');
  action(complete.option('--no-console-probe', 'do not contact the console'), (actions) => actions.waitForInstall);
}

export function addInstallCommands(program: Command): void {
  addCreate(program);
  addWaitFor(program);
  action(
    starting(onDirectory(program, 'start', 'start a stopped cluster, and wait for all of it')),
    (actions) => actions.start,
  );
  action(onDirectory(program, 'stop', 'stop a cluster and keep its data'), (actions) => actions.stop);

  const destroy = program.command('destroy').description('destroy a cluster');
  const cluster = onDirectory(destroy, 'cluster', 'remove all that the cluster owns');
  action(cluster.option('--yes', 'do not ask (a local cluster never does)'), (actions) => actions.destroy);

  const backup = onDirectory(program, 'backup', "write a verified backup of etcd and the cluster's keys");
  action(
    backup.option('--dest <file>', 'the file to write (default: a new one in <dir>/backups)'),
    (actions) => actions.backup,
  );
  const restore = starting(onDirectory(program, 'restore', 'bring a cluster back from a backup, on fresh masters'));
  restore
    .argument('[file]', "the backup (default: the directory's newest)")
    .option('-i, --inventory <path>', 'on your own hosts, the inventory that names the masters to restore onto')
    .option('--yes', 'do not ask');
  action(restore, (actions) => actions.restore);

  const fault = onDirectory(program, 'fault', 'power a local machine off or on, reboot it, or release a held host');
  fault
    .addArgument(fault.createArgument('<action>').choices(['power-off', 'power-on', 'reboot', 'release']))
    .argument('<machine>', "a Machine's name or, to release, a BareMetalHost's");
  action(fault, (actions) => actions.fault);
}
