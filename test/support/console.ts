import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Agent, request } from 'undici';
import { expect, onTestFinished } from 'vitest';
import { INGRESS_CA } from '../../src/api/names.ts';
import { ConfigMaps } from '../../src/api/resources.ts';
import { consoleUrl } from '../../src/install/console-probe.ts';
import { slipway } from './cli.ts';

/** Starts `slipway console`, on a free port unless one is given. It is stopped when the running test ends. */
export async function startConsole(args, options = {}) {
  const command = slipway(['console', '--port=0', ...args], options);
  const stop = () => (command.kill(), command);
  onTestFinished(stop);
  const failure = command.then(({ all }) => [`it ended: ${all}`]);
  const [line] = await Promise.race([once(createInterface(command.stdout), 'line'), failure]);
  expect(line).toMatch(/^The console is at http:\/\/127\.0\.0\.1:\d+$/);
  return { url: line.split(' ').at(-1), stop };
}

/** The first whole scene of an event stream. */
export async function firstScene(body) {
  let text = '';
  for await (const chunk of body.setEncoding('utf8')) {
    text += chunk;
    const scene = /^data: (.*"report".*)\n/m.exec(text);
    if (scene) return JSON.parse(scene[1]);
  }
  throw new Error('the stream ended without a scene');
}

/** A cluster's own console, verified against the cluster's authority. Each request has a connection of its own. */
export async function clusterConsole(cluster) {
  const client = await cluster.client();
  const url = await consoleUrl(client);
  const ca = (await client.get(ConfigMaps, INGRESS_CA)).data['ca-bundle.crt'];
  const dispatcher = new Agent({ connect: { ca }, pipelining: 0 });
  const passwordFile = join(cluster.dir, 'auth', 'kubeadmin-password');
  const ask = (path, { cookie, ...options } = {}) =>
    request(url + path, { dispatcher, headers: { cookie }, ...options });
  return {
    url,
    passwordFile,
    ask,
    /** Gives the session's cookie, if the login is accepted. */
    async logIn(password = readFileSync(passwordFile, 'utf8'), user = 'kubeadmin') {
      const { headers, body } = await ask('/', {
        method: 'POST',
        body: String(new URLSearchParams({ user, password })),
      });
      await body.dump();
      return headers['set-cookie']?.split(';')[0];
    },
    async status(path, options) {
      const { statusCode, body } = await ask(path, options);
      await body.dump();
      return statusCode;
    },
  };
}
