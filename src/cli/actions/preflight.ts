import { renderJunit } from '../../console/report/junit.ts';
import { renderText } from '../../console/report/text.ts';
import { Exit } from '../../system/errors.ts';
import { type PreflightRequest, preflight } from '../../upgrade/preflight/preflight.ts';
import { printJson } from '../output.ts';
import { connectTo } from '../target.ts';

const RENDERERS = { text: renderText, junit: renderJunit };

export interface PreflightOptions extends Omit<PreflightRequest, 'paths'> {
  readonly output: keyof typeof RENDERERS | 'json';
}

export async function runPreflight(paths: readonly string[], options: PreflightOptions): Promise<void> {
  const report = await preflight({ ...options, paths }, () => connectTo(options));
  if (options.output === 'json') printJson(report);
  else process.stdout.write(RENDERERS[options.output](report));
  process.exitCode = report.verdict === 'healthy' ? Exit.success : Exit.needsAction;
}
