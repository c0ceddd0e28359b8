import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hostStatus } from '../../../src/api/baremetal.ts';
import { sameJson } from '../../../src/kube/write-status.ts';
import { stepHost } from '../../../src/providers/baremetal/step.ts';
import { HOUR, MINUTE } from '../../../src/system/duration.ts';
import { conditionOf } from '../../support/machines.ts';

const IMAGE = { url: 'http://images.test/os.raw', checksum: 'a'.repeat(64) };
const BMC = { address: 'ipmi://bmc.test', credentialsName: 'login' };
const WORKING = { state: 'working' };
const FAILED = { state: 'failed', message: 'it broke' };

/** A host on a provisioner that does at once what it is asked, unless `answers` has another answer for that. */
class Bench {
  now = Date.parse('2030-01-01T00:00:00Z');
  answers = {};
  done = [];
  states = [];
  server = { registered: undefined, poweredOn: false, hasImage: false };
  login = { metadata: { resourceVersion: '1' }, stringData: { username: 'admin', password: 'sesame' } };
  hasRoom = true;

  constructor(spec, annotations = {}) {
    const metadata = { namespace: 'ns', name: 'host', generation: 1, annotations };
    this.host = { metadata, spec: { online: true, bmc: BMC, bootMACAddress: '52:54:00:00:00:01', ...spec } };
  }

  #provisioner() {
    const { server } = this;
    const operation = (name, effect) => async (_, argument) => {
      if (this.answers[name]) return this.answers[name];
      this.done.push(name === 'power' ? argument : name);
      Object.assign(server, effect?.(argument));
      return { state: 'done', hardware: name === 'inspect' ? { hostname: 'found' } : undefined };
    };
    return {
      look: async (_, login) =>
        server.registered && {
          id: 'id',
          registered: server.registered === login?.version,
          poweredOn: server.poweredOn,
          erased: server.erased,
        },
      register: operation('register', ({ version }) => ({ registered: version })),
      inspect: operation('inspect', () => ({ hasImage: false })),
      prepare: operation('prepare', () => ({ hasImage: false })),
      provision: operation('provision', () => ({ hasImage: true, poweredOn: true })),
      deprovision: operation('deprovision', () => ({ hasImage: false, poweredOn: false })),
      power: operation('power', (wanted) => ({ poweredOn: wanted === 'on' })),
      forget: operation('forget', () => ({ registered: undefined })),
    };
  }

  /** Steps until nothing more happens, and gives the host in brief. */
  async settle() {
    const secret = async (name) => (name === 'login' ? this.login : undefined);
    const surroundings = { provisioner: this.#provisioner(), secret, now: () => this.now, admit: () => this.hasRoom };
    for (let steps = 0, isMoving = true; isMoving && !this.isGone; steps++) {
      if (steps > 60) throw new Error(`the host never comes to rest: ${JSON.stringify(this.host)}`);
      const before = this.done.length;
      const { status, spent, after, isGone } = await stepHost(this.host, surroundings);
      isMoving = !sameJson(status, this.host.status) || spent !== undefined || this.done.length > before;
      if (status.provisioning.state !== this.states.at(-1)) this.states.push(status.provisioning.state);
      delete this.host.metadata.annotations[spent];
      Object.assign(this.host, { status: JSON.parse(JSON.stringify(hostStatus.parse(status))) });
      Object.assign(this, { after, isGone });
    }
    const { provisioning, operationalStatus, errorType, errorMessage } = this.host.status;
    return [provisioning.state, errorType ? `${errorType}: ${errorMessage}` : operationalStatus].join(', ');
  }

  change(spec) {
    Object.assign(this.host.spec, spec);
    this.host.metadata.generation++;
    return this.settle();
  }

  annotate(key, value) {
    if (value === undefined) delete this.host.metadata.annotations[key];
    else this.host.metadata.annotations[key] = value;
    return this.settle();
  }

  wait(ms) {
    this.now += ms;
    return this.settle();
  }

  delete() {
    this.host.metadata.deletionTimestamp = 'now';
    return this.change({});
  }

  get retryIn() {
    return Date.parse(/at (\S+),/.exec(conditionOf(this.host, 'Progressing').message)[1]) - this.now;
  }
}

async function provisioned() {
  const bench = new Bench({ image: IMAGE });
  await bench.settle();
  return Object.assign(bench, { done: [], states: [] });
}

test.each([
  [{ bmc: undefined }, {}, 'unmanaged'],
  [{}, {}, 'registering inspecting preparing available'],
  [{ image: IMAGE, online: false }, {}, 'registering inspecting preparing available'],
  [{ image: IMAGE }, {}, 'registering inspecting preparing available provisioning provisioned'],
  [{ externallyProvisioned: true, image: IMAGE }, {}, 'registering externally provisioned'],
  [{ inspectionMode: 'disabled' }, {}, 'registering preparing available'],
  [{}, { 'inspect.metal3.io': 'disabled' }, 'registering preparing available'],
  [{}, { 'inspect.metal3.io/hardwaredetails': '{"hostname":"given"}' }, 'registering preparing available'],
  [{}, { 'baremetalhost.metal3.io/status': '{"provisioning":{"state":"ready","ID":""}}' }, 'ready available'],
])('a host with %j and %j goes through: %s', async (spec, annotations, states) => {
  const bench = new Bench(spec, annotations);
  expect(await bench.settle()).toMatch(/, (OK|discovered)$/);
  expect(bench.states.join(' ')).toBe(states);
});

test.each([
  [{ raid: { softwareRAIDVolumes: [] } }, {}, 'preparation error: spec.raid is not supported'],
  [{ customDeploy: { method: 'x' }, taints: [{}] }, {}, /spec.customDeploy is not supported.*; spec.taints is not/],
  [{ bmc: { ...BMC, address: 'ilo4://bmc' } }, {}, 'registration error: spec.bmc.address: its scheme'],
  [{ bmc: { ...BMC, credentialsName: 'lost' } }, {}, "registration error: the BMC's Secret lost does not exist"],
  [{ bootMACAddress: undefined }, {}, 'spec.bootMACAddress is required'],
  [{ image: { url: IMAGE.url } }, {}, 'provisioning error: spec.image: checksum must be'],
  [{ image: { ...IMAGE, checksumType: 'sha512' } }, {}, 'spec.image: checksum must be'],
  [{ image: { url: IMAGE.url, format: 'live-iso' }, userData: { name: 'x' } }, {}, 'only through virtual media'],
  [{ image: IMAGE, userData: { name: 'lost' } }, {}, 'spec.userData: Secret lost does not exist'],
  [{ userData: { name: 'x', namespace: 'kube-system' } }, {}, "spec.userData.namespace must be the host's own"],
  [{}, { 'slipway.io/inspection-timeout': 'soon' }, 'slipway.io/inspection-timeout must be a duration'],
  [{}, { 'baremetalhost.metal3.io/status': '{"provis' }, 'baremetalhost.metal3.io/status: it is not JSON'],
])('%j with %j is refused by name, until it is corrected', async (spec, annotations, message) => {
  const bench = new Bench(spec, annotations);
  expect(await bench.settle()).toMatch(message);
  expect(bench.done).not.toContain('provision');
  bench.host = { ...new Bench().host, status: bench.host.status };
  expect(await bench.change({})).toBe('available, OK');
});

test('errors back off from one or two minutes to at most 512, and a changed Secret is tried at once', async () => {
  const bench = Object.assign(new Bench(), { answers: { register: FAILED } });
  await bench.settle();
  for (let errors = 1; errors <= 11; errors++) {
    const [{ retryIn }, most] = [bench, 2 ** Math.min(errors, 9) * MINUTE];
    expect([retryIn >= most / 2, retryIn <= most]).toEqual([true, true]);
    await bench.wait(retryIn - 1000);
    expect(bench.host.status.errorCount).toBe(errors);
    expect(await bench.wait(2000)).toBe('registering, registration error: it broke');
  }
  bench.answers = {};
  bench.login.metadata.resourceVersion = '2';
  expect(await bench.settle()).toBe('available, OK');
});

test.each([
  ['inspect', 30, 'inspecting, inspection error: inspecting did not end within 30m0s'],
  ['provision', 45, 'available, provisioning error: provisioning did not end within 45m0s'],
])('%s has a deadline of %i minutes, which the host shows', async (operation, minutes, outcome) => {
  const bench = Object.assign(new Bench({ image: IMAGE }), { answers: { [operation]: WORKING } });
  await bench.settle();
  expect(conditionOf(bench.host, 'Progressing').message).toBe(`the deadline is 2030-01-01T00:${minutes}:00Z`);
  expect(await bench.wait(minutes * MINUTE - 1000)).toMatch(/, OK$/);
  expect(bench.after).toBe(1000);
  expect(await bench.wait(1000)).toBe(outcome);
  bench.answers = {};
  expect(await bench.wait(2 * MINUTE)).toBe('provisioned, OK');
});

test('an image that fails five times is not tried again until it changes', async () => {
  const bench = Object.assign(new Bench({ image: IMAGE }), { answers: { provision: FAILED } });
  for (let hours = 0; hours < 30; hours++) await bench.wait(HOUR);
  expect(await bench.change({ description: 'edited' })).toBe('available, provisioning error: it broke');
  expect(bench.done.filter((name) => name === 'deprovision')).toHaveLength(5);
  bench.answers = {};
  expect(await bench.change({ image: { ...IMAGE, checksum: 'b'.repeat(64) } })).toBe('provisioned, OK');
});

test('a reboot is soft unless it says otherwise, and a keyed one holds the host off', async () => {
  const bench = await provisioned();
  await bench.annotate('reboot.metal3.io', '');
  await bench.annotate('reboot.metal3.io/fence', '{"mode":"hard"}');
  await bench.wait(HOUR);
  expect(bench.done).toEqual(['soft off', 'on', 'hard off']);
  await bench.annotate('reboot.metal3.io/fence', undefined);
  expect([bench.server.poweredOn, bench.host.metadata.annotations]).toEqual([true, {}]);
});

test('a power-off turns hard after an error', async () => {
  const bench = Object.assign(await provisioned(), { answers: { power: FAILED } });
  expect(await bench.change({ online: false })).toBe('provisioned, power management error: it broke');
  bench.answers = {};
  expect([await bench.wait(2 * MINUTE), bench.done]).toEqual(['provisioned, OK', ['hard off']]);
});

test('a host that was deprovisioned behind our back is not powered on', async () => {
  const bench = await provisioned();
  Object.assign(bench.server, { erased: true, poweredOn: false });
  expect(await bench.settle()).toMatch(
    "provisioned, provisioning error: it was deprovisioned behind the cluster's back",
  );
  expect(bench.done).toEqual([]);
  expect(await bench.change({ image: undefined, online: false })).toBe('available, OK');
});

test('a host that turns out to be in use is not cleaned', async () => {
  const bench = Object.assign(new Bench(), { answers: { inspect: FAILED } });
  await bench.settle();
  expect(await bench.change({ externallyProvisioned: true })).toBe('externally provisioned, OK');
  expect(bench.done).not.toContain('prepare');
});

test('a host waits while too many others are busy', async () => {
  const bench = Object.assign(new Bench(), { hasRoom: false });
  expect(await bench.wait(0)).toBe('registering, delayed');
  expect(await bench.wait(HOUR)).toBe('registering, delayed');
  bench.hasRoom = true;
  expect(await bench.settle()).toBe('available, OK');
});

test('a deleted host is erased, powered off and forgotten', async () => {
  const bench = await provisioned();
  await bench.delete();
  expect(bench.states).toEqual(['deprovisioning', 'powering off before delete', 'deleting']);
  expect([bench.done, bench.isGone]).toEqual([['deprovision', 'hard off', 'forget'], true]);
});

test('a deleted host is given up on when its BMC keeps failing', async () => {
  const bench = Object.assign(await provisioned(), { answers: { deprovision: FAILED, power: FAILED } });
  await bench.delete();
  for (let retries = 0; retries < 6; retries++) await bench.wait(HOUR);
  expect(bench.isGone).toBe(true);
});

test('a detached host is left alone, even when it is deleted', async () => {
  const bench = await provisioned();
  expect(await bench.annotate('baremetalhost.metal3.io/detached', '{"deleteAction":"delay"}')).toBe(
    'provisioned, detached',
  );
  await bench.change({ online: false, image: undefined });
  await bench.delete();
  expect(bench.isGone).toBe(false);
  await bench.annotate('baremetalhost.metal3.io/detached', '');
  expect([bench.isGone, bench.server]).toMatchObject([true, { poweredOn: true, hasImage: true }]);
});

const toggle = (key, value) => (bench, on) => bench.annotate(key, on ? value : undefined);
const answer = (name, outcome) => (bench, on) => (bench.answers[name] = on ? outcome : undefined);
const MISHAPS = {
  online: (bench, online) => bench.change({ online }),
  checksum: (bench, on) => bench.change({ image: { ...IMAGE, checksum: (on ? 'b' : 'c').repeat(64) } }),
  raid: (bench, on) => bench.change({ raid: on ? { a: 1 } : undefined }),
  external: (bench, externallyProvisioned) => bench.change({ externallyProvisioned }),
  secret: (bench, on) =>
    (bench.login = on ? undefined : { ...new Bench().login, metadata: { resourceVersion: `${bench.now}` } }),
  forgotten: (bench) => (bench.server.registered = undefined),
  outage: (bench, on) => (bench.server.poweredOn = on),
  time: (bench, on) => bench.wait(on ? HOUR : MINUTE),
  inspect: toggle('inspect.metal3.io', ''),
  reboot: toggle('reboot.metal3.io', ''),
  detach: toggle('baremetalhost.metal3.io/detached', ''),
  restore: toggle('baremetalhost.metal3.io/status', '{"provisioning":{"state":"available","ID":""}}'),
  ...Object.fromEntries(
    ['register', 'inspect', 'prepare', 'provision', 'deprovision', 'power', 'forget'].flatMap((name) => [
      [`${name} fails`, answer(name, FAILED)],
      [`${name} hangs`, answer(name, WORKING)],
    ]),
  ),
};
const mishaps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(MISHAPS)), fc.boolean()), {
  maxLength: 25,
  size: 'max',
});

async function befall(bench, events) {
  for (const [name, on] of events) await Promise.resolve(MISHAPS[name](bench, on)).then(() => bench.settle());
}

test('nothing but a change of its image erases a provisioned host, and it recovers from anything else', async () => {
  const property = fc.asyncProperty(mishaps, async (events) => {
    const bench = await provisioned();
    await befall(bench, events);
    Object.assign(bench, { answers: {}, login: new Bench().login });
    bench.host.metadata.annotations = {};
    await bench.change({ online: true, raid: undefined, externallyProvisioned: false });
    expect([await bench.wait(MINUTE), bench.server]).toMatchObject(['provisioned, OK', { poweredOn: true }]);
    expect(bench.done.filter((name) => /inspect|prepare|provision/.test(name))).toEqual([]);
  });
  await fc.assert(property, { seed: 6, numRuns: 100 });
});

test('whatever has befallen a new host, it can be deleted', async () => {
  const property = fc.asyncProperty(mishaps, async (events) => {
    const bench = new Bench({ image: IMAGE });
    await befall(bench, events);
    bench.answers.forget = undefined;
    await bench.delete();
    for (let days = 0; days < 30; days++) await bench.wait(24 * HOUR);
    expect([bench.isGone, bench.server.registered]).toEqual([true, undefined]);
  });
  await fc.assert(property, { seed: 6, numRuns: 100 });
});
