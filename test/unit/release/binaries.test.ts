import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { obtainBinaries } from '../../../src/release/binaries.ts';
import { PROGRAMS } from '../../../src/release/programs.ts';
import { DEFAULT_RELEASE, findRelease } from '../../../src/release/releases.ts';
import { Exit } from '../../../src/system/errors.ts';
import { silentLog } from '../../../src/system/log.ts';
import { scratch } from '../../support/cli.ts';
import { KUBERNETES_PATH, listen, sha256, standIn, startMirror, writePrograms } from './mirror.ts';

const KUBELET = `${KUBERNETES_PATH}/kubelet`;
const FOLDER = `1.34.3-${process.arch}`;

const obtain = (options = {}) =>
  obtainBinaries(findRelease('1.34.3'), { log: silentLog, signal: new AbortController().signal, ...options });
const failure = (code, text) => ({
  code,
  exit: Exit.infrastructure,
  message: expect.stringContaining(text),
  remedy: expect.any(String),
});

let mirror;
let cache;

function useMirror(url) {
  vi.stubEnv('SLIPWAY_KUBERNETES_MIRROR', url);
  vi.stubEnv('SLIPWAY_ETCD_MIRROR', `${url}/`);
  vi.stubEnv('SLIPWAY_COREDNS_MIRROR', url);
}

beforeEach(async () => {
  [mirror, cache] = [await startMirror(), scratch()];
  useMirror(`http://${mirror.host}`);
  vi.stubEnv('SLIPWAY_CACHE_DIR', cache);
  vi.stubEnv('PATH', scratch());
  for (const name of Object.keys(process.env).filter((key) => /_proxy$|^SLIPWAY_BIN_DIR$/i.test(key)))
    vi.stubEnv(name, undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test('a release is found by its version, and an unknown one lists those there are', () => {
  expect(findRelease(`v${DEFAULT_RELEASE}`)).toEqual({
    version: '1.34.3',
    revision: 2,
    image: 'slipway/release:1.34.3-2',
  });
  expect(() => findRelease('4.18')).toThrow(
    expect.objectContaining({ exit: Exit.usage, message: expect.stringContaining('1.33.4, 1.34.3') }),
  );
});

test('any system but Linux is refused by name', async () => {
  vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
  await expect(obtain()).rejects.toMatchObject(failure('UnsupportedSystem', 'darwin'));
});

describe('a folder that the user names', () => {
  const versions = {
    etcd: '3.6.4',
    'kube-apiserver': '1.34.3',
    'kube-controller-manager': '1.34.3',
    'kube-scheduler': '1.34.3',
  };

  test('needs only the control plane, and is not called verified', async () => {
    const dir = writePrograms(scratch(), versions);
    vi.stubEnv('SLIPWAY_BIN_DIR', dir);
    expect(await obtain()).toEqual({ dir, verified: false });
    expect(mirror.requests).toEqual([]);
  });

  test.each([
    [{ 'kube-scheduler': '1.33.4' }, 'kube-scheduler is 1.33.4, not 1.34.3'],
    [{ kubelet: '1.34.30' }, 'kubelet is 1.34.30'],
    [{ etcd: '3.3.25' }, 'etcd is 3.3.25'],
  ])('is refused with %j', async (other, message) => {
    const binDir = writePrograms(scratch(), { ...versions, ...other });
    await expect(obtain({ binDir })).rejects.toMatchObject(failure('WrongBinaryVersion', message));
  });

  test('is refused if a program is missing or does not run', async () => {
    const binDir = writePrograms(scratch(), versions);
    fs.chmodSync(join(binDir, 'etcd'), 0o644);
    await expect(obtain({ binDir })).rejects.toMatchObject(failure('BinaryUnusable', 'etcd does not run'));
    fs.rmSync(join(binDir, 'etcd'));
    await expect(obtain({ binDir })).rejects.toMatchObject(failure('BinariesMissing', 'lacks etcd'));
  });
});

describe('the cache', () => {
  test('is filled once, however many ask at the same time, and leaves nothing else', async () => {
    const results = [...(await Promise.all([obtain(), obtain(), obtain()])), await obtain()];
    expect(results).toEqual(Array(4).fill({ dir: join(cache, FOLDER), verified: true }));
    expect(mirror.requests).toHaveLength(mirror.files.size);
    expect(fs.readdirSync(cache)).toEqual([FOLDER]);
    expect(fs.readdirSync(join(cache, FOLDER)).sort()).toEqual([...PROGRAMS, 'manifest.json'].sort());
  });

  test('is under XDG_CACHE_HOME by default', async () => {
    vi.stubEnv('SLIPWAY_CACHE_DIR', undefined);
    vi.stubEnv('XDG_CACHE_HOME', cache);
    expect((await obtain()).dir).toBe(join(cache, 'slipway', FOLDER));
  });

  function alterKeepingSizeAndTime(path) {
    const { atime, mtime } = fs.statSync(path);
    fs.writeFileSync(path, standIn('kubelet', '1.34.4'));
    fs.utimesSync(path, atime, mtime);
  }

  test.each([
    ['a missing file', (path) => fs.rmSync(path)],
    ['a cut file', (path) => fs.truncateSync(path, 5)],
    ['an altered file', alterKeepingSizeAndTime],
    ['a file that is not executable', (path) => fs.chmodSync(path, 0o644)],
    ['a cut manifest', (path) => fs.truncateSync(join(path, '../manifest.json'), 5)],
  ])('repairs %s', async (_, damage) => {
    const path = join((await obtain()).dir, 'kubelet');
    damage(path);
    await obtain();
    expect(mirror.requests).toHaveLength(2 * mirror.files.size);
    expect(fs.readFileSync(path, 'utf8')).toBe(standIn('kubelet', '1.34.3'));
    expect(fs.statSync(path).mode & 0o777).toBe(0o755);
  });

  test('is still good once copied', async () => {
    await obtain();
    const copy = scratch();
    fs.cpSync(cache, copy, { recursive: true });
    vi.stubEnv('SLIPWAY_CACHE_DIR', copy);
    expect((await obtain()).dir).toBe(join(copy, FOLDER));
    expect(mirror.requests).toHaveLength(mirror.files.size);
  });

  test('removes what a killed process left, but not what another machine may be writing', async () => {
    let abandoned;
    mirror.files.set(`${KUBELET}.sha256`, (response) => {
      abandoned = fs.readdirSync(cache).find((name) => name !== FOLDER);
      response.end(sha256(standIn('kubelet', '1.34.3')));
    });
    fs.rmSync((await obtain()).dir, { recursive: true });
    const [recent, old] = [`${FOLDER}.partial-elsewhere-recent`, `${FOLDER}.partial-elsewhere-old`];
    for (const name of [abandoned, recent, old]) writePrograms(join(cache, name), { etcd: '3.4.0' });
    fs.utimesSync(join(cache, old), 1, 1);
    await obtain();
    expect(fs.readdirSync(cache)).toEqual([FOLDER, recent]);
  });

  test('keeps nothing of an interrupted download', async () => {
    const [interrupt, reason] = [new AbortController(), new Error('interrupted')];
    mirror.files.set(KUBELET, (response) => response.write('half', () => interrupt.abort(reason)));
    await expect(obtain({ signal: interrupt.signal })).rejects.toBe(reason);
    expect(fs.readdirSync(cache, { recursive: true })).toEqual([FOLDER]);
  });

  test('says so if it cannot be written', async () => {
    fs.writeFileSync(join(cache, 'file'), '');
    vi.stubEnv('SLIPWAY_CACHE_DIR', join(cache, 'file'));
    await expect(obtain()).rejects.toMatchObject(failure('CacheUnusable', cache));
  });
});

describe('downloads', () => {
  const older = standIn('kubelet', '1.33.4');

  test.each([
    ['ChecksumMismatch', { [KUBELET]: 'altered' }],
    ['ChecksumMissing', { [`${KUBELET}.sha256`]: '<html>Sign in</html>' }],
    ['DownloadFailed', { [KUBELET]: undefined }],
    ['WrongBinaryVersion', { [KUBELET]: older, [`${KUBELET}.sha256`]: sha256(older) }],
  ])('end in %s, and keep nothing', async (code, files) => {
    for (const [path, content] of Object.entries(files)) mirror.files.set(path, content);
    await expect(obtain()).rejects.toMatchObject(failure(code, 'kubelet'));
    expect(fs.readdirSync(cache, { recursive: true })).toEqual([FOLDER]);
  });

  test('follow a redirect, and try again after a broken connection', async () => {
    mirror.files.set('/moved', mirror.files.get(KUBELET));
    mirror.files.set(KUBELET, (response) => {
      mirror.files.set(KUBELET, (next) => next.writeHead(302, { location: '/moved' }).end());
      response.write('half', () => response.destroy());
    });
    expect(fs.readFileSync(join((await obtain()).dir, 'kubelet'), 'utf8')).toBe(standIn('kubelet', '1.34.3'));
  });

  test("send a mirror's login, and never show it", async () => {
    useMirror(`http://me:open%20sesame@${mirror.host}`);
    mirror.files.delete(KUBELET);
    const said = [];
    const note = (line) => said.push(line);
    await obtain({ log: { debug: note, info: note, warn: note, error: note } }).catch((error) => note(error.message));
    expect(mirror.requests[0].headers.authorization).toBe(`Basic ${btoa('me:open sesame')}`);
    expect(said.at(-1)).toContain('404');
    expect(said.join()).not.toContain('sesame');
  });

  test('go through the proxy', async () => {
    const tunnels = [];
    const proxy = createServer().on('connect', (request, client) => {
      tunnels.push(request.url);
      const server = connect(Number(mirror.host.split(':')[1]), '127.0.0.1');
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client
        .on('error', () => server.destroy())
        .pipe(server)
        .pipe(client);
    });
    vi.stubEnv('HTTP_PROXY', `http://${await listen(proxy)}`);
    await obtain();
    expect(tunnels).toContain(mirror.host);
  });

  test('from a mirror stand in for a micromamba that fails', async () => {
    fs.writeFileSync(join(process.env.PATH, 'micromamba'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    expect((await obtain()).verified).toBe(true);
  });
});
