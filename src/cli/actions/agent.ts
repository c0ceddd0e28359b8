import { pino } from 'pino';
import { runAgent } from '../../node/agent/agent.ts';
import { readAgentConfig } from '../../node/agent/config.ts';
import { interruption } from '../interrupt.ts';

export async function agent(file: string): Promise<void> {
  await runAgent(await readAgentConfig(file), pino(), interruption());
}
