import { request } from 'undici';
import { expect, it } from 'vitest';
import { rebootIntervals } from '../../support/captures.ts';
import { scratch, slipway } from '../../support/cli.ts';
import { firstScene, startConsole } from '../../support/console.ts';

const input = rebootIntervals();

async function answer(url, options) {
  const { statusCode, headers, body } = await request(url, options);
  return { statusCode, headers, text: await body.text() };
}

it('answers only to the names of loopback, only reads, and allows no inline code', async () => {
  const { url } = await startConsole(['-'], { input });
  const statusFor = async (host) => (await answer(`${url}/operators`, { headers: { host } })).statusCode;
  const hosts = [
    'localhost:1',
    '127.0.0.1',
    '[::1]:9000',
    'example.test',
    'localhost.example.test',
    '127.0.0.1.example.test',
  ];
  expect(await Promise.all(hosts.map(statusFor))).toEqual([200, 200, 200, 403, 403, 403]);
  for (const method of ['POST', 'PUT', 'DELETE'])
    expect((await answer(`${url}/api/scene`, { method })).statusCode).toBe(405);
  expect((await answer(`${url}/ci`)).statusCode).toBe(404);
  const policy = (await answer(url)).headers['content-security-policy'];
  expect(policy).toMatch(/^default-src 'none'.*frame-ancestors 'none'.*script-src 'self';/);
  expect(policy).not.toContain('unsafe');
});

it('sends the timeline only to those who ask for it', async () => {
  const { url } = await startConsole(['-'], { input });
  const scene = async (query) => firstScene((await request(`${url}/api/scene${query}`)).body);
  expect([(await scene('')).timeline, (await scene('?timeline')).timeline.lanes.length]).toEqual([undefined, 5]);
});

it.each([
  ['', 'regular expression'],
  ['search=x&type=bug', 'type'],
  ['search=x&maxAge=soon', 'age'],
  ['search=x&context=99', 'context'],
  ['search=x&name=(', 'cannot search'],
])('refuses the search ?%s', async (query, words) => {
  const { url } = await startConsole(['--runs', scratch()], { env: { SLIPWAY_CACHE_DIR: scratch() } });
  expect(await answer(`${url}/api/search?${query}`)).toMatchObject({
    statusCode: 400,
    text: expect.stringContaining(words),
  });
});

it.each([
  [['--port=70000'], 2, '65535'],
  [['--runs=/no/such/folder'], 2, 'is not a folder'],
  [['--at=2027-01-01T00:00:00Z'], 2, '--at is for files'],
  [[], 2, 'no cluster is named'],
  [['-'], 1, 'shows nothing'],
])('does not start with %j', async (args, exit, words) => {
  const { exitCode, all } = await slipway(['console', ...args], {
    input: 'hello',
    env: { KUBECONFIG: '/no/such/file' },
  });
  expect([exitCode, all]).toEqual([exit, expect.stringContaining(words)]);
});

it('names a port that is taken', async () => {
  const { port } = new URL((await startConsole(['-'], { input })).url);
  const { exitCode, all } = await slipway(['console', '-', '--port', port], { input });
  expect([exitCode, all]).toEqual([1, expect.stringContaining(`another program listens on 127.0.0.1:${port}`)]);
});
