import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const escaped = (text) => text.replace(/[&<"\n]/g, (character) => `&#${character.charCodeAt(0)};`);

/** Each case is `[name]` for a pass, or `[name, text]` for a failure. */
export function junit(...cases) {
  const body = cases.map(
    ([name, text]) =>
      `<testcase name="${escaped(name)}">${text === undefined ? '' : `<failure>${escaped(text)}</failure>`}</testcase>\n`,
  );
  return `<testsuite name="e2e">\n${body.join('')}</testsuite>\n`;
}

/** Writes a run in Prow's layout. `path` is `<job>/<build id>`. */
export function writeRun(root, path, files = {}, { result = 'FAILURE', hoursAgo = 1 } = {}) {
  const finished = JSON.stringify({ timestamp: Math.floor(Date.now() / 1000) - hoursAgo * 3600, result });
  for (const [name, content] of Object.entries({ 'finished.json': finished, ...files })) {
    mkdirSync(dirname(join(root, path, name)), { recursive: true });
    writeFileSync(join(root, path, name), content);
  }
}

export const matchedRuns = ({ runs }) =>
  runs
    .filter(({ matched }) => matched)
    .map(({ job, id }) => `${job}/${id}`)
    .sort();
