// What the Machine controller relies on, from every provider alike.
import { isIP } from 'node:net';
import { describe, expect, onTestFinished, test } from 'vitest';
import { InvalidConfiguration } from '../../src/providers/provider.ts';

const POLL = { timeout: 120_000, interval: 200 };
const token = async () => 'abcdef.0123456789abcdef';
const ofType = (addresses, wanted) => addresses.filter(({ type }) => type === wanted).map(({ address }) => address);

/**
 * `open()` gives a provider as a restarted operator would have it, and `machine(name)` a Machine that it can make.
 * Two must fit at once. `ownsHosts` is false for a provider that can neither make nor end one.
 */
export function providerConformance(name, { open, machine, ownsHosts = true }) {
  async function made(provider, wanted) {
    onTestFinished(() => removed(provider, wanted));
    await provider.create(wanted, token);
    await expect.poll(async () => (await provider.find(wanted))?.state, POLL).toBe('running');
    return provider.find(wanted);
  }

  async function removed(provider, wanted) {
    for (const deadline = Date.now() + POLL.timeout; !(await provider.delete(wanted)); ) {
      if (Date.now() > deadline) throw new Error(`${wanted.metadata.name} is never gone`);
      await new Promise((resolve) => setTimeout(resolve, POLL.interval));
    }
  }

  describe(`the ${name} provider conforms`, () => {
    test('it makes one instance for each Machine, however often and by whomever it is asked', async () => {
      const provider = await open();
      // One name begins the other, which a search by name confuses.
      const machines = [await machine('conform-1'), await machine('conform-10')];
      const [one, ten] = await Promise.all(machines.map((wanted) => made(provider, wanted)));

      for (const { providerID, addresses, identities, type } of [one, ten]) {
        expect(providerID).toMatch(/^\w+:\/\/.+/);
        expect(type).toMatch(/^(\w([\w.-]{0,61}\w)?)?$/);
        expect(ofType(addresses, 'Hostname')).toHaveLength(1);
        expect(ofType(addresses, 'InternalIP').map(isIP)).toContain(4);
        expect(identities).toEqual(expect.arrayContaining(addresses));
      }
      expect(one.providerID).not.toBe(ten.providerID);
      const taken = new Set(one.identities.map(({ address }) => address));
      expect(ten.identities.filter(({ address }) => taken.has(address))).toEqual([]);

      const successor = await open();
      expect((await successor.create(machines[0], token)).providerID).toBe(one.providerID);
      expect(await successor.find(machines[0])).toEqual(one);

      await removed(provider, machines[0]);
      expect(await provider.delete(machines[0])).toBe(true);
      expect(await provider.find(machines[1])).toEqual(ten);
      expect(await (await open()).find(machines[0])).toEqual(ownsHosts ? undefined : one);
    });

    test('it deletes a Machine that it never made', async () => {
      expect(await (await open()).delete(await machine('conform-never'))).toBe(true);
    });

    test.each([
      ['of another kind', () => ({ kind: 'AWSMachineProviderConfig' })],
      ['with a field that it does not know', (value) => ({ ...value, noSuchField: 1 })],
    ])('it refuses a providerSpec %s for good, and still deletes that Machine', async (_, spoil) => {
      const provider = await open();
      const good = await machine('conform-bad');
      const bad = { ...good, spec: { providerSpec: { value: spoil(good.spec.providerSpec.value) } } };
      await expect(provider.create(bad, token)).rejects.toBeInstanceOf(InvalidConfiguration);
      expect(await provider.delete(bad)).toBe(true);
    });

    test('it tells of a change to an instance, if it can see one', async () => {
      const [provider, wanted, heard] = [await open(), await machine('conform-watched'), new Set()];
      const watching = new AbortController();
      onTestFinished(() => watching.abort());
      provider.watch((changed) => heard.add(changed), watching.signal);
      await made(provider, wanted);
      await removed(await open(), wanted);
      await expect.poll(() => heard.has(wanted.metadata.name), POLL).toBe(ownsHosts);
    });
  });
}
