import { rmdirSync } from 'node:fs';
import { CloudLab } from '../../support/cloud-lab.ts';

/** A lab that another process started. Its folder and the mark on its processes are all there is to one. */
export function attachLab({ root, owner }) {
  const lab = new CloudLab();
  rmdirSync(lab.root);
  return Object.assign(lab, { root, owner });
}
