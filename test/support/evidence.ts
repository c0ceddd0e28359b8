// Inputs for the evidence readers, and a sink that remembers what they say.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dump } from 'js-yaml';
import { create } from 'tar';
import { readPaths } from '../../src/evidence/files/read-paths.ts';
import { scratch } from './cli.ts';

export class RecordingSink {
  objects = [];
  texts = [];
  kinds = new Set();
  times = [];
  losses = [];
  outage;

  object = (object, source) => this.objects.push({ object, source });
  text = (text, file) => this.texts.push({ text, file });
  listed = (kind) => this.kinds.add(kind);
  capturedAt = (ms) => this.times.push(new Date(ms).toISOString());
  unchecked = (what) => this.losses.push(what);
  unreachable = (server, reason) => {
    this.outage = { server, reason };
  };

  get names() {
    return this.objects.map(({ object }) => object.metadata.name);
  }
}

export const yaml = (value, options) => dump(value, { seqNoIndent: true, noRefs: true, ...options });
export const listOf = (...items) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } });
export const node = (name) => ({ apiVersion: 'v1', kind: 'Node', metadata: { name }, status: { phase: 'Running' } });

/** Writes `{ path: content }` into a scratch folder. */
export function tree(files) {
  const root = scratch();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export function tarOf(files) {
  return create({ cwd: tree(files), sync: true, portable: true }, Object.keys(files)).read();
}

export async function recorded(...paths) {
  const sink = new RecordingSink();
  await readPaths(paths, sink);
  return sink;
}

export function recordedFile(content, name = 'input') {
  return recorded(join(tree({ [name]: content }), name));
}
