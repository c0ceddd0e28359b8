import { Nodes, Pods } from '../../api/resources.ts';
import { Client } from '../../kube/client.ts';
import type { Connection } from '../../kube/connection.ts';
import { timestampLine } from '../files/timestamp.ts';
import { listKinds, REQUEST_TIMEOUT } from '../live/list-kinds.ts';
import { type GatheredFile, writeArchive } from './archive.ts';
import { directoryLogs } from './directory-logs.ts';
import { podLogs } from './pod-logs.ts';
import { GATHER_RECORD, type GatherRecord } from './record.ts';
import { clusterWide, namespaceContext, objectsOf, resourceFiles } from './resources.ts';
import { scrubProse } from './scrub.ts';

export interface GatherOptions {
  /** The cluster, or why there is no way to reach it. */
  readonly cluster: Connection | string;
  /** A cluster directory, whose logs are taken too. */
  readonly dir?: string;
  readonly destination: string;
}

export interface Gathered extends GatherRecord {
  readonly archive: string;
  readonly files: number;
}

/** Writes an archive in must-gather's layout. What cannot be collected is recorded in it, and stops nothing else. */
export async function gather(options: GatherOptions): Promise<Gathered> {
  const collection = new Collection();
  let files = 0;
  async function* underRoot(): AsyncGenerator<GatheredFile> {
    for await (const { path, content } of collection.files(options)) {
      files++;
      yield { path: `must-gather/${path}`, content };
    }
  }
  await writeArchive(options.destination, underRoot());
  return { archive: options.destination, files, ...collection.record };
}

class Collection {
  readonly #unchecked = new Set<string>();
  #unreachable: GatherRecord['unreachable'];
  readonly #fail = (what: string): void => void this.#unchecked.add(scrubProse(what));

  get record(): GatherRecord {
    return { unreachable: this.#unreachable, unchecked: [...this.#unchecked] };
  }

  async *files({ cluster, dir }: GatherOptions): AsyncGenerator<GatheredFile> {
    // Only the start is noted: by the time that the logs are in, the leases that were read have run out.
    yield { path: 'timestamp', content: timestampLine(Date.now()) };
    if (typeof cluster === 'string') this.#fail(`the cluster: ${cluster}`);
    else yield* this.#fromCluster(cluster);
    if (dir !== undefined) yield* directoryLogs(dir, this.#fail);
    yield { path: GATHER_RECORD, content: `${JSON.stringify(this.record, null, 2)}\n` };
  }

  async *#fromCluster(connection: Connection): AsyncGenerator<GatheredFile> {
    const client = new Client(connection, { timeoutMs: REQUEST_TIMEOUT });
    try {
      const first = await listKinds(client, clusterWide());
      if (first.unreachable !== undefined) {
        this.#unreachable = { server: scrubProse(connection.server), reason: scrubProse(first.unreachable) };
        return;
      }
      const context = await listKinds(client, namespaceContext(first.lists));
      if (context.unreachable !== undefined) this.#fail(`workloads and ConfigMaps: ${context.unreachable}`);
      for (const what of [...first.unchecked, ...context.unchecked]) this.#fail(what);
      const lists = [...first.lists, ...context.lists];
      yield* resourceFiles(lists);
      yield* podLogs(client, { pods: objectsOf(Pods, lists), nodes: objectsOf(Nodes, lists) }, this.#fail);
    } finally {
      client.close();
    }
  }
}
