import { stat } from 'node:fs/promises';
import { capturedScene } from '../../console/picture/draw.ts';
import { Feed } from '../../console/server/feed.ts';
import { serveInCluster } from '../../console/server/in-cluster.ts';
import { liveFeed } from '../../console/server/live.ts';
import { serveLocally } from '../../console/server/local.ts';
import { inClusterConnection } from '../../kube/in-cluster.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { unlessMissing } from '../../system/files.ts';
import { aborted, scoped } from '../../system/waiting.ts';
import { interruption } from '../interrupt.ts';
import { connectTo } from '../target.ts';
import { examineInput, type Input, nameOfInput } from './diagnose.ts';

export interface ConsoleOptions extends Input {
  readonly port: number;
  readonly runs?: string;
  readonly inCluster?: boolean;
}

async function capturedFeed(paths: readonly string[], options: Input): Promise<Feed> {
  const feed = new Feed();
  feed.show(capturedScene(await examineInput(paths, options), nameOfInput(paths)));
  return feed;
}

/** With runs to search, a console is of use without a cluster, so only one that is named is shown. */
async function feedFor(
  paths: readonly string[],
  options: ConsoleOptions,
  signal: AbortSignal,
): Promise<Feed | undefined> {
  const { runs, dir, kubeconfig, at } = options;
  if (paths.length > 0) return capturedFeed(paths, options);
  if (runs !== undefined && dir === undefined && kubeconfig === undefined) return undefined;
  if (at !== undefined)
    throw new SlipwayError('Usage', '--at is for files and runs: a live cluster is shown as it is now', {
      exit: Exit.usage,
    });
  return liveFeed(await connectTo(options), 'always', signal);
}

async function serve(paths: readonly string[], options: ConsoleOptions, signal: AbortSignal): Promise<void> {
  const { port, runs, at, inCluster } = options;
  if (inCluster) return serveInCluster(await inClusterConnection(), { hostname: '0.0.0.0', port, signal }, 'always');
  if (runs !== undefined && !(await unlessMissing(stat(runs)))?.isDirectory())
    throw new SlipwayError('Usage', `--runs: ${runs} is not a folder`, { exit: Exit.usage });
  const content = { feed: await feedFor(paths, options, signal), runs: runs === undefined ? undefined : { runs, at } };
  process.stdout.write(`The console is at ${await serveLocally(content, port, signal)}\n`);
}

/** Ctrl-C is caught only once the console is up, so that it still ends a long read at once. */
export function showConsole(paths: readonly string[], options: ConsoleOptions): Promise<void> {
  return scoped(new AbortController().signal, undefined, async (signal) => {
    await serve(paths, options, signal);
    await aborted(interruption());
  });
}
