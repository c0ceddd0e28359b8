import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { entryFile } from '../../system/self.ts';

/** A file that the build made for the browser. */
export function readAsset(name: 'console.js' | 'console.css' | 'login.css'): Promise<string> {
  return readFile(join(dirname(entryFile()), 'web', name), 'utf8');
}
