import { readFile } from 'node:fs/promises';
import type { Release } from '../../release/releases.ts';
import { messageOf } from '../../system/errors.ts';
import { readJson } from '../../system/files.ts';
import type { AgentConfig } from '../agent/config.ts';
import { HostPath } from '../agent/layout.ts';
import { AgentClient } from '../control-plane/agent-client.ts';
import { unpackRelease } from '../control-plane/release-routes.ts';

/** Takes the release from one master after another until `verify` accepts it, and else throws what each had to say. */
export async function fetchRelease<T>(
  { join, controlPlane }: AgentConfig,
  release: Release,
  verify: () => Promise<T>,
  signal: AbortSignal,
): Promise<T> {
  const pem = await readFile(HostPath.clientPem, 'utf8');
  const agents = new AgentClient({ ca: join.ca, cert: pem, key: pem }, signal);
  const masters = (await readJson<string[]>(HostPath.masters)) ?? join.masters ?? [];
  const problems: string[] = [];
  for (const host of masters.filter((address) => address !== controlPlane?.address)) {
    try {
      await agents.fetchRelease(host, release, controlPlane !== undefined, (archive) =>
        unpackRelease(release, archive),
      );
      return await verify();
    } catch (error) {
      signal.throwIfAborted();
      problems.push(messageOf(error));
    }
  }
  throw new Error(problems.join('; ') || 'there is no other master to ask');
}
