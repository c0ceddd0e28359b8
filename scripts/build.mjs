// Bundles the product and its libraries into dist/ (or $SLIPWAY_DIST), which then runs with nothing but Node.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { buildWeb } from './build-web.mjs';

const outdir = process.env.SLIPWAY_DIST ?? 'dist';
// A build with a higher revision can be rolled out to a cluster under the same Kubernetes.
const revision = JSON.stringify(process.env.SLIPWAY_REVISION) ?? 'undefined';

rmSync(outdir, { recursive: true, force: true });
const program = build({
  entryPoints: { slipway: 'src/cli/main.ts' },
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  define: {
    'process.env.NODE_ENV': '"production"',
    'process.env.SLIPWAY_REVISION': revision,
  },
  // The kubeconfig library asks for Node's own, which warns on every use since Node 21.
  alias: { punycode: 'punycode/punycode.js' },
  // The views bring their styles with them, and the HTML report takes those from the browser's build.
  loader: { '.css': 'empty' },
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  logLevel: 'warning',
  banner: { js: "import{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);" },
});
const builds = await Promise.all([program, buildWeb(join(outdir, 'web'))]);
writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }\n');

const bundled = new Set(
  builds
    .flatMap(({ metafile }) => Object.keys(metafile.inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...bundled].map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
  return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(join(folder, file), 'utf8'))].join(
    '\n\n',
  );
});
writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), notices.join(`\n\n${'-'.repeat(80)}\n\n`));
