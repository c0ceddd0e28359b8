import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Label } from '../../../src/api/names.ts';
import { controlPlaneOf } from '../../../src/operators/control-plane-machine-set/masters.ts';
import { nextStep } from '../../../src/operators/control-plane-machine-set/rollout.ts';

const labels = { [Label.machineRole]: 'master' };
const READY = { metadata: {}, status: { conditions: [{ type: 'Ready', status: 'True' }] } };

/** A set and its masters, with a world that boots new ones and lets replaced ones go. */
function world(strategy) {
  let [version, born] = [0, 0];
  const specOf = () => ({ providerSpec: { value: { version } } });
  const make = (index) => ({
    metadata: { name: `m${born}-${index}`, labels, creationTimestamp: String(1000 + born++) },
    spec: specOf(),
    status: {},
  });
  let machines = [0, 1, 2].map(make);
  const plane = () => {
    const template = { machines_v1beta1_machine_openshift_io: { metadata: { labels }, spec: specOf() } };
    const set = {
      metadata: { name: 'cluster' },
      spec: { state: 'Active', replicas: 3, selector: {}, strategy: { type: strategy }, template },
    };
    return controlPlaneOf(set, machines, (name) => (name ? READY : undefined), 0);
  };
  const events = {
    boot: () =>
      machines.forEach((machine) => machine.metadata.deletionTimestamp || (machine.status.nodeRef = { name: 'n' })),
    change: () => version++,
    revert: () => (version = 0),
    remove: () => (machines[born % machines.length].metadata.deletionTimestamp = 'now'),
    finish: () => {
      const stays = (member, place) =>
        !member.machine.metadata.deletionTimestamp ||
        (member.ready && !place.some((other) => other.ready && !other.machine.metadata.deletionTimestamp));
      machines = plane().places.flatMap((place) =>
        place.filter((member) => stays(member, place)).map(({ machine }) => machine),
      );
    },
    step: () => {
      const step = nextStep(plane());
      if (step?.delete) step.delete.metadata.deletionTimestamp = 'now';
      else if (step) machines.push(make(step.create));
    },
  };
  events.boot();
  return { events, plane, isCurrent: ({ machine }) => machine.spec.providerSpec.value.version === version };
}

test('whatever happens, every index keeps a ready master, and the set ends up current', () => {
  const happenings = fc.array(fc.constantFrom('boot', 'change', 'revert', 'remove', 'finish', 'step', 'step'), {
    maxLength: 40,
  });
  const settling = Array.from({ length: 20 }, () => ['step', 'boot', 'finish']).flat();
  fc.assert(
    fc.property(happenings, (names) => {
      const { events, plane, isCurrent } = world('RollingUpdate');
      for (const name of [...names, ...settling]) {
        events[name]();
        expect(plane().places.map((place) => place.some(({ ready }) => ready))).toEqual([true, true, true]);
        expect(plane().places.filter((place) => place.length > 1).length).toBeLessThan(2);
      }
      expect(
        plane().places.map((place) =>
          place.map((member) => isCurrent(member) && !member.machine.metadata.deletionTimestamp),
        ),
      ).toEqual([[true], [true], [true]]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('OnDelete replaces a master only once it is deleted', () => {
  const { events, plane } = world('OnDelete');
  events.change();
  expect(nextStep(plane())).toBeUndefined();
  events.remove();
  expect(nextStep(plane())).toEqual({ create: 0 });
});
