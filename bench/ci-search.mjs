// Times `slipway ci search` beside ripgrep, on generated runs shaped like OpenShift's.
//   RG         the ripgrep binary; without it there are times, but no ratios
//   RUNS       how many runs, by default 5,000
//   RUNS_DIR   keep the runs and the index here, and use them again
import { spawnSync } from 'node:child_process';
import { existsSync, linkSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compare, ENTRY, sideBySide, timed } from './measure.mjs';

/** Runs share files by hard links, which spares the disk and keeps all that ripgrep reads in memory. */
const DISTINCT = 100;
const PATTERNS = {
  'most runs match': 'clusteroperator/control-plane-machine-set should not change condition/Available',
  'few runs match': 'etcdserver: leader changed \\d+ times',
};

let seed = 1;
const random = (limit) => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed % limit;
};
const repeat = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const VOCABULARY = repeat(600, () => repeat(3 + random(8), () => String.fromCharCode(97 + random(26))).join(''));
const words = (count) => repeat(count, () => VOCABULARY[random(1 + random(VOCABULARY.length))]).join(' ');
const logLine = () => `Oct 03 22:${10 + random(50)}:${10 + random(50)}.${random(1000)} pod/${random(1e9)} ${words(18)}`;

function failingCase(name, lines) {
  const text = lines.join('&#xA;');
  return `<testcase name="${name}"><failure message="">${text}</failure><system-out>${text}</system-out></testcase>`;
}

/** 2,000 tests, of which 120 flake. */
function junit(variant) {
  const cases = repeat(2000, (index) => {
    const name = `[sig-${words(1)}] ${words(14)}`;
    const passing = `<testcase name="${name}" time="${random(900)}"></testcase>`;
    return index < 120 ? failingCase(name, repeat(1 + random(40), logLine)) + passing : passing;
  });
  if (variant % 100 < 85)
    cases.push(failingCase(`[bz-Cloud Compute] ${PATTERNS['most runs match']}`, repeat(4, logLine)));
  if (variant % 100 < 2) cases.push(failingCase(words(9), ['etcdserver: leader changed 7 times']));
  return `<testsuite name="openshift-tests">\n${cases.join('\n')}\n</testsuite>\n`;
}

function writeRuns(root, count) {
  const folderOf = (index) => join(root, `periodic-e2e-${index % 71}`, String(1_700_000_000 + index));
  const makers = { 'artifacts/junit/e2e.xml': junit, 'build-log.txt': () => repeat(2000, logLine).join('\n') };
  for (let index = 0; index < count; index++) {
    const folder = folderOf(index);
    mkdirSync(join(folder, 'artifacts/junit'), { recursive: true });
    const finished = { timestamp: 1_700_000_000 + index, result: random(3) === 0 ? 'FAILURE' : 'SUCCESS' };
    writeFileSync(join(folder, 'finished.json'), JSON.stringify(finished));
    for (const [file, make] of Object.entries(makers)) {
      if (index < DISTINCT) writeFileSync(join(folder, file), make(index));
      else linkSync(join(folderOf(index % DISTINCT), file), join(folder, file));
    }
  }
}

function output(command, args) {
  const result = spawnSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 30 });
  if (result.status !== 0) throw new Error(`${command} ended with ${result.error ?? result.status}\n${result.stderr}`);
  return result.stdout;
}

export default async function benchCiSearch() {
  const { RG, RUNS = 5000, RUNS_DIR } = process.env;
  const home = RUNS_DIR ?? mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  const runs = join(home, 'runs');
  const options = ['--runs', runs, '--max-age', '0', '--index', join(home, 'index')];
  const search = (pattern) => output(process.execPath, [ENTRY, 'ci', 'search', pattern, ...options]);
  const ripgrep = (pattern) => output(RG, ['--files-with-matches', '--no-ignore', pattern, runs]);
  const buildsIn = (text) => String(text.match(/(?<=[#/])17\d{8}\b(?= [A-Z]|\/)/g).sort((a, b) => a - b));
  try {
    if (!existsSync(runs)) writeRuns(runs, Number(RUNS));
    compare(`the first search of ${RUNS} runs`, [await timed(() => search('nowhere to be found'))]);
    for (const [title, pattern] of Object.entries(PATTERNS)) {
      if (RG && buildsIn(search(pattern)) !== buildsIn(ripgrep(pattern)))
        throw new Error(`ripgrep finds other runs for ${pattern}`);
      // An empty group changes no match, but makes a pattern that the index has not answered before.
      const searchAnew = (known) => search(`${known}(?<n${Date.now()}>)`);
      const tools = [search, searchAnew, ...(RG ? [ripgrep] : [])];
      const [repeated, fresh, theirs] = await sideBySide(
        5,
        tools.map((tool) => () => timed(() => tool(pattern))),
      );
      compare(`a repeated search, ${title}`, [repeated, theirs], 'ripgrep', 0.5);
      compare(`a new search, ${title}`, [fresh, theirs], 'ripgrep', 'none');
    }
  } finally {
    if (!RUNS_DIR) rmSync(home, { recursive: true, force: true });
  }
}
