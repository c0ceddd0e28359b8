import { basename, resolve } from 'node:path';
import { renderJunit } from '../../console/report/junit.ts';
import { renderText } from '../../console/report/text.ts';
import { readPaths } from '../../evidence/files/read-paths.ts';
import { SnapshotBuilder } from '../../evidence/snapshot-builder.ts';
import { examine, type Judgement, NO_EVIDENCE } from '../../health/judge.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { printJson } from '../output.ts';
import type { TargetOptions } from '../target.ts';

const RENDERERS = { text: renderText, junit: renderJunit };
const EXITS = { healthy: Exit.success, 'needs-action': Exit.needsAction, progressing: Exit.progressing };

export interface Input extends TargetOptions {
  readonly at?: number;
}

export interface DiagnoseOptions extends Input {
  readonly output: keyof typeof RENDERERS | 'json' | 'html';
}

/** The client is loaded only here, since it takes longer to load than a paste takes to diagnose. */
async function readLive(options: TargetOptions, sink: SnapshotBuilder): Promise<void> {
  const [{ connectTo }, { readCluster }] = await Promise.all([
    import('../target.ts'),
    import('../../evidence/live/read-cluster.ts'),
  ]);
  const connection = await connectTo(options);
  await readCluster(connection, sink);
  if (options.dir !== undefined && sink.isUnreachable)
    await (await import('../../install/master-agents.ts')).readAgents(options.dir, connection, sink);
}

/** For the head of a page. */
export function nameOfInput([first, ...others]: readonly string[]): string {
  if (first === undefined) return 'a live cluster';
  const name = first === '-' ? 'standard input' : basename(resolve(first));
  return others.length > 0 ? `${name} and ${others.length} more` : name;
}

export async function examineInput(paths: readonly string[], options: Input): Promise<Judgement> {
  const builder = new SnapshotBuilder();
  if (paths.length > 0) await readPaths(paths, builder);
  if (paths.length === 0 || options.dir !== undefined || options.kubeconfig !== undefined)
    await readLive(options, builder);
  const snapshot = builder.build();
  const judgement = examine(snapshot, { now: options.at });
  const { report } = judgement;
  if (report.causes[0]?.code === NO_EVIDENCE.code) {
    const message = [
      'the input shows nothing about the state of a cluster',
      ...report.unchecked.slice(0, snapshot.unchecked.length),
    ];
    throw new SlipwayError(NO_EVIDENCE.code, message.join('; '), { remedy: NO_EVIDENCE.remedy });
  }
  return judgement;
}

export async function diagnose(paths: readonly string[], options: DiagnoseOptions): Promise<void> {
  const judgement = await examineInput(paths, options);
  const { report } = judgement;
  if (options.output === 'json') printJson(report);
  else if (options.output === 'html')
    process.stdout.write(
      await (await import('../../console/report/html.tsx')).renderHtml(judgement, nameOfInput(paths)),
    );
  else process.stdout.write(RENDERERS[options.output](report));
  process.exitCode = EXITS[report.verdict];
}
