// Bundles what the console sends to a browser. Its style sheet also goes into every HTML report, so it is kept small.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** PatternFly's base without its fonts and other themes, and with the dark one following the system, not a script. */
function adaptBase(css) {
  return css
    .replace(
      /^(@font-face|:root:where\([^)]*theme-(felt|glass|high-contrast)[^)]*\)|\.pf-v6-pficon[^{]*) \{[^}]*\}/gm,
      '',
    )
    .replace(
      /^(?::root)?:where\(\.pf-v6-theme-dark\) (\{[^}]*\})/gm,
      '@media screen and (prefers-color-scheme: dark) { :root $1 }',
    );
}

/** Most of PatternFly's bytes are variables that nothing here reads. Dropping one can leave others unread. */
function withoutUnreadVariables(css) {
  const read = new Set(css.match(/(?<=var\(\s*)--[\w-]+/g));
  const less = css.replace(/(?<=[{;])(--pf-[\w-]+):[^;}]*;?/g, (whole, name) => (read.has(name) ? whole : ''));
  return less === css ? css : withoutUnreadVariables(less);
}

const patternFlyBase = {
  name: 'patternfly-base',
  setup: ({ onLoad }) =>
    onLoad({ filter: /[\\/]styles[\\/]base\.css$/ }, ({ path }) => ({
      contents: adaptBase(readFileSync(path, 'utf8')),
      loader: 'css',
    })),
};

export async function buildWeb(outdir) {
  const result = await build({
    entryPoints: { console: 'src/console/web/main.tsx', login: 'src/console/web/styles/login.css' },
    outdir,
    bundle: true,
    format: 'esm',
    target: ['chrome123', 'firefox120', 'safari17.5'],
    minify: true,
    metafile: true,
    write: false,
    logLevel: 'warning',
    plugins: [patternFlyBase],
  });
  mkdirSync(outdir, { recursive: true });
  for (const { path, text } of result.outputFiles)
    writeFileSync(path, path.endsWith('.css') ? withoutUnreadVariables(text) : text);
  return result;
}
