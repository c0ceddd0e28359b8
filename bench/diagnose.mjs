// Times `slipway diagnose` beside omc and beside an empty start of Node.
//   OMC           the omc binary; without it there are times, but no ratios
//   MUST_GATHER   a real must-gather, unpacked; without it only the generated one is read
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { writeLargeMustGather } from './large-must-gather.mjs';
import { compare, ENTRY, sideBySide } from './measure.mjs';

const OMC_GETS = [['co'], ['nodes'], ['machines', '-A'], ['pods', '-A'], ['events', '-A']];
const REPORT_MEMORY = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';
const PASTE = `$ oc get nodes
NAME       STATUS     ROLES    AGE   VERSION
master-0   Ready      master   3h    v1.34.3
worker-0   NotReady   worker   3h    v1.34.3
`;

/** Runs a command, which must end with the given status: a fast wrong answer is no result. */
function run(command, args, { status = 0, ...options } = {}) {
  const start = performance.now();
  const result = spawnSync(command, args, { encoding: 'utf8', stdio: ['ignore', 'ignore', 'pipe'], ...options });
  if (result.status !== status) {
    throw new Error(`${command} ${args.join(' ')} ended with ${result.error ?? result.status}\n${result.stderr}`);
  }
  return { seconds: (performance.now() - start) / 1000, stderr: result.stderr };
}

async function mustGather(work, path, { rounds, target, home }) {
  const omc = (...args) => run(process.env.OMC, args, { env: { ...process.env, HOME: home } }).seconds;
  const contenders = [() => run(process.execPath, [ENTRY, 'diagnose', path]).seconds];
  if (process.env.OMC) {
    omc('use', resolve(path));
    contenders.push(() => OMC_GETS.reduce((sum, args) => sum + omc('get', ...args), 0));
  }
  compare(work, await sideBySide(rounds, contenders), "omc's five gets", target);
  const { stderr } = run(process.execPath, ['--import', REPORT_MEMORY, ENTRY, 'diagnose', path]);
  console.log(`${work}: slipway's peak memory ${Math.round((Number(stderr) * 1024) / 1e6)} MB`);
}

export default async function benchDiagnose() {
  const home = mkdtempSync(join(tmpdir(), 'slipway-bench-'));
  try {
    const paste = join(home, 'paste.txt');
    writeFileSync(paste, PASTE);
    const diagnosePaste = () => run(process.execPath, [ENTRY, 'diagnose', paste], { status: 10 }).seconds;
    const emptyNode = () => run(process.execPath, ['-e', '']).seconds;
    compare('a paste', await sideBySide(21, [diagnosePaste, emptyNode]), 'empty Node', 3);

    const real = process.env.MUST_GATHER;
    if (real) await mustGather('a real must-gather', real, { rounds: 3, target: 0.25, home });

    const large = join(home, 'large');
    const megabytes = Math.round(writeLargeMustGather(large) / 1e6);
    await mustGather(`500 nodes, 20,000 pods, 50,000 events (${megabytes} MB)`, large, {
      rounds: 1,
      target: 0.1,
      home,
    });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
