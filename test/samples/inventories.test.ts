import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { slipway } from '../support/cli.ts';
import { ansibleListing } from '../support/inventory.ts';

const SAMPLES = resolve('../shared/samples/inventories');
const sources = readdirSync(SAMPLES).flatMap((name) =>
  /^\d/.test(name) ? readdirSync(join(SAMPLES, name)).map((file) => join(name, file)) : [name],
);

test.each(sources)(
  '%s is listed as Ansible lists it, or refused with its line where Ansible refuses it',
  async (name) => {
    const path = join(SAMPLES, name);
    const [expected, ours] = await Promise.all([ansibleListing(path), slipway(['inventory', 'list', '-i', path])]);
    if (expected) expect(JSON.parse(ours.stdout)).toEqual(expected);
    else expect(ours).toMatchObject({ exitCode: 3, stderr: expect.stringMatching(/hosts[\w.]*:\d+: /) });
  },
);
