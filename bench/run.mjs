// Runs the named benchmarks, or all of them: npm run bench -- install
const ALL = [
  'startup',
  'install',
  'diagnose',
  'ci-search',
  'console',
  'kubeadm',
  'machine-set',
  'large-install',
  'idle',
  'tenfold',
];

/** These take an hour, and run only when they are named. */
const LONG = ['churn'];

const names = process.argv.length > 2 ? process.argv.slice(2) : ALL;
const unknown = names.find((name) => ![...ALL, ...LONG].includes(name));
if (unknown) throw new Error(`there is no benchmark ${unknown}; there are ${[...ALL, ...LONG].join(', ')}`);
for (const name of names) await (await import(`./${name}.mjs`)).default();
