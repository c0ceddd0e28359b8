import { type Command, Option } from 'commander';
import { outputOption } from '../options.ts';

export function inventoryOption(): Option {
  return new Option(
    '-i, --inventory <path>',
    'an Ansible inventory, as a file or a directory; may be repeated',
  ).argParser((path: string, earlier: string[] | undefined) => [...(earlier ?? []), path]);
}

export function addInventoryCommands(program: Command): void {
  program
    .command('inventory')
    .description('read Ansible inventories')
    .command('list')
    .description('print hosts, groups and variables, as ansible-inventory --list does')
    .addOption(inventoryOption().makeOptionMandatory())
    .addOption(outputOption(['json']).default('json'))
    .action(async ({ inventory }: { inventory: string[] }) =>
      (await import('../actions/inventory.ts')).list(inventory),
    );
}
