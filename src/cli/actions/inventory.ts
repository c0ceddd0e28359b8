import { listInventory } from '../../install/inventory/listing.ts';
import { readInventory } from '../../install/inventory/read-inventory.ts';
import { describeProblem } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';

export async function list(sources: readonly string[]): Promise<void> {
  const inventory = await readInventory(sources);
  for (const warning of inventory.warnings) process.stderr.write(`warning: ${printable(describeProblem(warning))}\n`);
  process.stdout.write(`${listInventory(inventory)}\n`);
}
