import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

export const ENTRY = resolve(process.env.SLIPWAY_DIST ?? 'dist', 'slipway.js');

/** Runs the built command as a user would. It never throws for an exit code. */
export function slipway(args, options = {}) {
  return execa(process.execPath, [ENTRY, ...args], { reject: false, all: true, ...options });
}

/** Runs a command with `-o json`, and adds the parsed document as `report`. */
export async function slipwayJson(args, options = {}) {
  const result = await slipway([...args, '-o', 'json'], options);
  return Object.assign(result, { report: JSON.parse(result.stdout) });
}

/** A folder that is removed when the running test ends. */
export function scratch() {
  const dir = mkdtempSync(join(tmpdir(), 'slipway-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}
