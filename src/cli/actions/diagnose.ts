import { renderHtml } from '../../console/report/html.ts';
import { renderJunit } from '../../console/report/junit.ts';
import { renderText } from '../../console/report/text.ts';
import { readPaths } from '../../evidence/files/read-paths.ts';
import type { EvidenceSink } from '../../evidence/sink.ts';
import { SnapshotBuilder } from '../../evidence/snapshot-builder.ts';
import { judge, NO_EVIDENCE } from '../../health/judge.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { printJson } from '../output.ts';
import type { TargetOptions } from '../target.ts';

const RENDERERS = { text: renderText, junit: renderJunit, html: renderHtml };
const EXITS = { healthy: Exit.success, 'needs-action': Exit.needsAction, progressing: Exit.progressing };

export interface DiagnoseOptions extends TargetOptions {
  readonly at?: number;
  readonly output: keyof typeof RENDERERS | 'json';
}

/** The client is loaded only here, since it takes longer to load than a paste takes to diagnose. */
async function readLive(options: TargetOptions, sink: EvidenceSink): Promise<void> {
  const [{ connectTo }, { readCluster }] = await Promise.all([
    import('../target.ts'),
    import('../../evidence/live/read-cluster.ts'),
  ]);
  await readCluster(await connectTo(options), sink);
}

export async function diagnose(paths: readonly string[], options: DiagnoseOptions): Promise<void> {
  const builder = new SnapshotBuilder();
  if (paths.length > 0) await readPaths(paths, builder);
  if (paths.length === 0 || options.dir !== undefined || options.kubeconfig !== undefined)
    await readLive(options, builder);
  const snapshot = builder.build();
  const report = judge(snapshot, { now: options.at });
  if (report.causes[0]?.code === NO_EVIDENCE.code) {
    const message = [
      'the input shows nothing about the state of a cluster',
      ...report.unchecked.slice(0, snapshot.unchecked.length),
    ];
    throw new SlipwayError(NO_EVIDENCE.code, message.join('; '), { remedy: NO_EVIDENCE.remedy });
  }
  if (options.output === 'json') printJson(report);
  else process.stdout.write(RENDERERS[options.output](report));
  process.exitCode = EXITS[report.verdict];
}
