import { resolve } from 'node:path';
import { build } from 'esbuild';

/** All that the project's TypeScript files export, which Node 20 cannot import by itself. */
export async function importSources(name, files) {
  const outfile = resolve(`node_modules/.cache/slipway-bench-${name}.mjs`);
  const stdin = { contents: files.map((file) => `export * from './${file}';`).join('\n'), resolveDir: '.' };
  await build({ stdin, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return import(outfile);
}
