import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile, requiredWords } from '../../../src/monitor/ci/pattern.ts';
import { searchRuns } from '../../../src/monitor/ci/search.ts';
import { junit, matchedRuns, writeRun } from '../../support/ci-runs.ts';
import { scratch, slipwayJson } from '../../support/cli.ts';

/** Files that have only just been written are not indexed. */
const settle = () => sleep(30);
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();
const changeTimes = (folder) => filesIn(folder).map((path) => [path, statSync(path).ctimeMs]);

const WORDS = ['etcd', 'ETCD', 'timed', ' out', 'a.b', 'é', 'K', '{', 'dd', '/', '|', '42'];
const SYNTAX = String.raw`. ? * + | ( ) (?: (?! (?<= ^ $ {0,2} {2} {, } ] [a-e|] [^)] [\]] \. \| \\ \d \b \x65 \u0065 \145 \1 +?`;
const text = fc.array(fc.constantFrom(...WORDS, '\n'), { maxLength: 14 }).map((words) => words.join(''));
const compiles = (source) => {
  try {
    return Boolean(compile(source));
  } catch {
    return false;
  }
};
const pattern = fc
  .tuple(
    fc.constantFrom('', '(?i)'),
    fc.array(fc.oneof(fc.constantFrom(...WORDS), fc.constantFrom(...SYNTAX.split(' '))), { maxLength: 5 }),
  )
  .map(([flags, parts]) => flags + parts.join(''))
  .filter(compiles);

test('a line that matches holds the required words of some alternative', () => {
  const property = fc.property(pattern, fc.array(text, { minLength: 20, maxLength: 20 }), (source, lines) => {
    const expression = compile(source);
    for (const line of lines.filter((candidate) => expression.test(candidate))) {
      const holds = (word) => line.toLowerCase().includes(word.toLowerCase());
      expect(requiredWords(expression).some((words) => words.every(holds))).toBe(true);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 4000 });
  expect(requiredWords(compile('etcds? timed (out|in)\\.|a\\db'))).toEqual([
    ['etcd', ' timed ', '.'],
    ['a', 'b'],
  ]);
});

test('whatever happens to the runs and to the index, it gives what a scan gives', async () => {
  const run = fc.constantFrom('a/1', 'a/2', 'b/1');
  const file = fc.constantFrom('build-log.txt', 'junit.xml', 'x/y/junit.xml');
  const change = fc.oneof(
    { weight: 4, arbitrary: fc.record({ write: run, file, text }) },
    fc.record({ remove: run, file: fc.oneof(file, fc.constant('')) }),
    fc.record({ damage: fc.nat(), at: fc.nat(), cut: fc.boolean() }),
  );
  const question = fc.record({
    pattern: fc.oneof(pattern, fc.constantFrom('etcd', '(?i)Timed out|a\\.b4')),
    type: fc.constantFrom('junit', 'all'),
    context: fc.constantFrom(-1, 0, 2),
  });
  const step = fc.tuple(fc.array(change, { maxLength: 3 }), fc.constantFrom(0, 1, 5));
  const property = fc.asyncProperty(
    fc.array(question, { minLength: 2, maxLength: 2 }),
    fc.array(step, { minLength: 4, maxLength: 8 }),
    async (questions, steps) => {
      const [runs, index] = [scratch(), scratch()];
      writeRun(runs, 'c/1');
      for (const [changes, maxMatches] of steps) {
        for (const next of changes) apply(next, runs, index);
        await settle();
        for (const asked of questions) {
          const options = { ...asked, runs, maxMatches };
          expect(await searchRuns({ ...options, index })).toEqual(await searchRuns({ ...options, index: false }));
        }
      }
    },
  );
  await fc.assert(property, { seed: 2, numRuns: 25 });
});

function apply({ write, remove, damage, file, text: content, at, cut }, runs, index) {
  if (write) writeRun(runs, write, { [file]: file.endsWith('.xml') ? junit(['test', content]) : content });
  else if (remove) rmSync(join(runs, remove, file), { recursive: true, force: true });
  else {
    const files = filesIn(index);
    const path = files[damage % files.length];
    if (!path) return;
    const bytes = readFileSync(path);
    bytes[at % bytes.length] ^= 1 << (at % 8);
    writeFileSync(path, cut ? bytes.subarray(0, at % bytes.length) : bytes);
  }
}

async function someRuns(count = 3) {
  const runs = scratch();
  for (let id = 0; id < count; id++) writeRun(runs, `job/${id}`, { 'junit.xml': junit(['test', `fault ${id}`]) });
  await settle();
  return runs;
}

test('writes nothing among the runs, and nothing at all for a repeated search', async () => {
  const [runs, index] = [await someRuns(), scratch()];
  const before = changeTimes(runs);
  await searchRuns({ runs, index, pattern: 'fault' });
  const indexed = changeTimes(index);
  await settle();
  await searchRuns({ runs, index, pattern: 'fault' });
  expect([changeTimes(runs), changeTimes(index), indexed.length]).toEqual([before, indexed, 4]);

  rmSync(join(runs, 'job/1'), { recursive: true });
  expect(matchedRuns(await searchRuns({ runs, index, pattern: 'fault' }))).toEqual(['job/0', 'job/2']);
  expect(filesIn(index)).toHaveLength(3);
});

test('sees a change that keeps the size and the modification time', async () => {
  const [runs, index] = [await someRuns(), scratch()];
  const path = join(runs, 'job/1/junit.xml');
  for (const word of ['first', 'other']) {
    writeFileSync(path, junit(['test', word]));
    utimesSync(path, 1000, 1000);
    await settle();
    expect(matchedRuns(await searchRuns({ runs, index, pattern: 'other' }))).toEqual(word === 'other' ? ['job/1'] : []);
  }
});

test('survives damage to any byte of any of its files', async () => {
  const [runs, index] = [await someRuns(1), scratch()];
  const expected = await searchRuns({ runs, index, pattern: 'fault 0' });
  const [answers, texts] = filesIn(index);
  for (const path of [answers, texts]) {
    const sound = readFileSync(path);
    for (let at = 0; at < sound.length; at++) {
      rmSync(answers, { force: true });
      writeFileSync(
        path,
        sound.map((byte, place) => (place === at ? byte ^ 0x41 : byte)),
      );
      expect(await searchRuns({ runs, index, pattern: 'fault 0' })).toEqual(expected);
    }
  }
});

test('searches all the same where the index cannot be written, and says so', async () => {
  const runs = await someRuns();
  const result = await searchRuns({ runs, index: join(runs, 'job/0/junit.xml'), pattern: 'fault 2' });
  expect(matchedRuns(result)).toEqual(['job/2']);
  expect(result.problems).toMatchObject([{ message: expect.stringContaining('the index was not updated') }]);
});

test('serves several searches at once', async () => {
  const runs = await someRuns(150);
  const env = { SLIPWAY_CACHE_DIR: scratch() };
  const search = async () => (await slipwayJson(['ci', 'search', 'fault 1\\d$', '--runs', runs], { env })).report;
  const reports = [...(await Promise.all([search(), search(), search()])), await search()];
  const expected = { total: { runs: 150, failed: 150, matched: 10 }, problems: [] };
  expect(reports).toMatchObject([expected, expected, expected, expected]);
});

test('notices a run whose result has been rewritten', async () => {
  const [runs, index] = [scratch(), scratch()];
  const results = [];
  for (const result of ['FAILURE', 'SUCCESS']) {
    writeRun(runs, 'job/1', results.length === 0 ? { 'junit.xml': junit(['a', 'lost']) } : {}, { result });
    await sleep(50);
    for (const _ of [1, 2]) results.push((await searchRuns({ runs, index, pattern: 'lost' })).runs[0].result);
  }
  expect(results).toEqual(['FAILURE', 'FAILURE', 'SUCCESS', 'SUCCESS']);
});
