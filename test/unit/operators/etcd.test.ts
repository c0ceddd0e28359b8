import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assess } from '../../../src/operators/etcd/assess.ts';
import { hasQuorum, nextStep, votersOf } from '../../../src/operators/etcd/membership.ts';

/** Each word is a host: `voter`, `learner` or `new`, with any of `+leads`, `+down`, `+deleted`, `+waiting`, `+silent`, `+unstarted`, `+orphan`. */
function cluster(words, desired = 3) {
  const hosts = words.split(' ').map((word, index) => ({ address: `h${index}`, has: (mark) => word.includes(mark) }));
  const members = hosts
    .filter(({ has }) => !has('new'))
    .map(({ address, has }) => ({
      id: address,
      address,
      name: has('unstarted') ? '' : address,
      learner: has('learner'),
      leads: has('leads'),
      trouble: has('down') || has('unstarted') ? 'no answer' : undefined,
    }));
  const masters = hosts
    .filter(({ has }) => !has('orphan'))
    .map(({ address, has }) => ({
      name: address,
      addresses: [address],
      deleted: has('deleted'),
      held: true,
      silent: has('silent'),
      waitingAt: has('waiting') ? address : undefined,
    }));
  return { members, masters, desired };
}

const told = (step) => step && `${step.action} ${step.address ?? step.member.address}`;

describe('the next step', () => {
  test.each([
    ['voter+leads voter voter', undefined],
    ['voter+leads new new+waiting', 'add h2'],
    ['voter+leads learner new+waiting', 'promote h1'],
    ['voter+leads learner+unstarted+waiting new+waiting', undefined],
    ['voter+leads learner+unstarted new+waiting', undefined],
    ['voter+leads learner+unstarted+silent new+waiting', 'remove h1'],
    ['voter+leads learner+down+silent new+waiting', 'remove h1'],
    ['voter+leads voter voter learner+deleted', 'remove h3'],
    ['voter+leads voter voter+deleted', undefined],
    ['voter+leads voter voter+deleted+down', undefined],
    ['voter+leads voter voter+deleted+down new+waiting', 'add h3'],
    ['voter+leads voter voter+deleted+down voter', 'remove h2'],
    ['voter+leads voter voter+deleted voter', 'remove h2'],
    ['voter+leads+deleted voter voter voter', 'hand-over h1'],
    ['voter+leads voter+down voter+deleted voter', undefined],
    ['voter+leads voter voter voter+orphan', undefined],
    ['voter+leads voter voter voter+orphan+down', 'remove h3'],
    ['voter+leads voter voter+down+waiting', 'remove h2'],
    ['voter+leads voter+down voter+down new+waiting', undefined],
  ])('%s: %s', (words, step) => {
    expect(told(nextStep(cluster(words), Infinity))).toBe(step);
  });

  test('gives a learner time to start, though another host waits', () => {
    expect(nextStep(cluster('voter+leads learner+unstarted+silent new+waiting'), 30_000)).toBeUndefined();
  });

  test('leaves the only master of a cluster alone', () => {
    expect(nextStep(cluster('voter+leads+deleted', 1), 0)).toBeUndefined();
  });

  test('never costs the quorum, nor takes a voter with data from a cluster that has none to spare', () => {
    const marks = fc.subarray(['+down', '+deleted', '+waiting', '+orphan'], { maxLength: 2 });
    const host = fc.tuple(fc.constantFrom('voter', 'voter', 'voter', 'learner', 'new'), marks);
    const hosts = fc.array(
      host.map(([kind, rest]) => kind + rest.join('')),
      { minLength: 1, maxLength: 6 },
    );
    const property = fc.property(hosts, fc.constantFrom(3, 5), (words, desired) => {
      const membership = cluster(['voter+leads', ...words].join(' '), desired);
      const step = nextStep(membership, Infinity);
      const before = votersOf(membership.members);
      if (step?.action === 'promote') expect(hasQuorum([...before, step.member])).toBe(true);
      if (step?.action !== 'remove' || step.member.learner) return;
      const after = before.filter((member) => member !== step.member);
      const hasLostData = membership.masters.some(({ waitingAt }) => waitingAt === step.member.address);
      expect(hasQuorum(after)).toBe(true);
      expect(after.length >= desired || (hasLostData && step.member.trouble !== undefined)).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 5000 });
  });
});

test.each([
  ['voter+leads voter voter', true, undefined, undefined],
  ['voter+leads voter voter+down', true, undefined, '2 of 3 members are available, h2 is unhealthy: no answer'],
  ['voter+leads voter new', true, 'Machine h2 is not a member yet', undefined],
  ['voter+leads voter voter+deleted', true, expect.stringContaining('until a replacement has joined'), undefined],
  ['voter+leads voter+down voter+down', false, undefined, expect.stringContaining('1 of 3')],
])('the operator reports %s', (words, available, progressing, degraded) => {
  const found = assess(cluster(words));
  expect([found.available.status, found.progressing.message, found.degraded.message]).toEqual([
    available,
    progressing,
    degraded,
  ]);
});
