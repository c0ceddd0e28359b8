import { resolve } from 'node:path';
import { execa } from 'execa';

export const ENTRY = resolve(process.env.SLIPWAY_DIST ?? 'dist', 'slipway.js');

/** How long the work takes, in seconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}

/** The median time of each contender. They take turns, so that a busy moment falls on all of them. */
export async function sideBySide(rounds, contenders) {
  const times = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) times[index].push(await contender());
  }
  return times.map(median);
}

export function compare(work, [ours, theirs], peer, target) {
  const ratio =
    theirs === undefined
      ? ''
      : `, ${peer} ${theirs.toFixed(3)} s, ratio ${(ours / theirs).toFixed(3)} (target ${target})`;
  console.log(`${work}: slipway ${ours.toFixed(3)} s${ratio}`);
}

/** How long a command takes, which must end with the given status: a fast wrong answer is no result. */
export function timeCommand(args, status = 0) {
  return timed(async () => {
    const { exitCode, stderr } = await execa(process.execPath, [ENTRY, ...args], { reject: false, stdout: 'ignore' });
    if (exitCode !== status) throw new Error(`slipway ${args.join(' ')} ended with ${exitCode}\n${stderr}`);
  });
}
