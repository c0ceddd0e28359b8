import { createInterface } from 'node:readline/promises';
import { Exit, SlipwayError } from '../system/errors.ts';

/** Throws unless the user has passed `--yes`, or reads the consequence and types yes. */
export async function confirm(consequence: string, { yes }: { yes?: boolean }, signal: AbortSignal): Promise<void> {
  if (yes) return;
  const refusal = (remedy: string): SlipwayError =>
    new SlipwayError('NotConfirmed', `${consequence} Nothing was changed`, { exit: Exit.usage, remedy });
  if (!process.stdin.isTTY) throw refusal('There is no terminal to ask on: pass --yes to go ahead.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal
    .question(`${consequence}\nType yes to go ahead: `, { signal })
    .finally(() => terminal.close());
  if (answer.trim().toLowerCase() !== 'yes') throw refusal('Answer yes, or pass --yes, to go ahead.');
}
