import { ClusterVersions, Csrs } from '../../api/resources.ts';
import type { EvidenceKind } from '../kinds.ts';
import type { Role } from './layout.ts';

type Objects = Extract<Role, { is: 'objects' }>;

function isUnder(path: string, folder: string): boolean {
  return path === folder || path.startsWith(`${folder}/`);
}

/** Decides which kinds a collection holds in full where it has a file for each object, and so no list that says so. */
export class Listings {
  readonly #folders = new Map<string, Objects & { folder: string }>();
  readonly #lost = new Set<string>();

  saw(path: string, role: Objects): void {
    const folder = path.slice(0, path.lastIndexOf('/'));
    this.#folders.set(`${role.kind.resource.kind} ${folder}`, { ...role, folder });
  }

  lost(path: string): void {
    this.#lost.add(path);
  }

  complete(): EvidenceKind[] {
    const folders = [...this.#folders.values()];
    // `oc adm inspect` of one thing takes only what is related to it. A gather of the cluster has its version.
    const whole = new Set(folders.filter(({ kind }) => kind.resource === ClusterVersions).map(({ root }) => root));
    const lost = [...this.#lost];
    // Insights keeps only the CSRs that are in trouble.
    return folders
      .filter(({ root, kind, insights }) => whole.has(root) && !(insights && kind.resource === Csrs))
      .filter(({ folder }) => !lost.some((path) => isUnder(path, folder) || isUnder(folder, path)))
      .map(({ kind }) => kind);
  }
}
