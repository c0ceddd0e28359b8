// What a file is, going by its path. An archive is read in one pass, so nothing here may depend on other files.
import { groupOf, type Resource } from '../../api/meta.ts';
import { GATHER_RECORD } from '../gather/record.ts';
import { type EvidenceKind, isPlatformNamespace } from '../kinds.ts';
import { insightsFile } from './insights.ts';
import type { Place } from './walk.ts';

/** `root` is the top of the collection that the file belongs to: a must-gather or an Insights archive. */
export type Role =
  | { readonly is: 'objects'; readonly root: string; readonly kind: EvidenceKind; readonly insights?: true }
  | { readonly is: 'timestamp' | 'record'; readonly root: string }
  | { readonly is: 'installer-log' | 'loose' | 'ignored'; readonly root?: undefined };

const IGNORED: Role = { is: 'ignored' };
const LOOSE: Role = { is: 'loose' };

const RESOURCE_FILE = /\/(?:cluster-scoped-resources|namespaces\/([^/]+))\/([^/]+)\/([^/.]+)(?:\/[^/]+)?\.yaml$/;
const POD_FILE = /\/namespaces\/([^/]+)\/pods\/([^/]+)\/\2\.yaml$/;
const RESOURCE_TREE = /\/(cluster-scoped-resources|namespaces\/[^/]+)\//;
const CONTAINER_FOLDER = /\/namespaces\/[^/]+\/pods\/[^/]+\/[^/]+$/;
const INSTALLER_LOG = /\/\.?openshift_install[^/]*\.log$/;
const ARCHIVE = /\.(tar|tgz|txz|zip|tar\.\w+|tbz2?|7z|rar)$/i;
const READABLE = /(\.(ya?ml|json|xml|txt|text|log|out|md)|\/[^/.]+)$/i;

/** Credentials, and what an installer keeps beside them. Its manifests say what should be, not what is. */
const PRIVATE_FOLDER = /(^|\/)(auth|tls|pki|state|rehearsal|manifests|cluster-api|rendered-assets)\//;
const PRIVATE_FILE =
  /kubeconfig|password|secret|token|credentials|^(id_|99[_-]|terraform)|^(install|agent)-config|^(clouds|metadata)\./i;
/** Logs and metrics that must-gather and the installer's log bundle collect in bulk, and what archivers add. */
const BULK_FOLDER =
  /\/(host_service_logs|audit_logs|network_logs|pod_network_connectivity_check|static-pods|etcd_info|containers|node_modules|__MACOSX|\.[^/.][^/]*)\//;

export function groupFolder({ apiVersion }: Resource): string {
  return groupOf(apiVersion) || 'core';
}

export function wantsFolder({ path, within = '' }: Place): boolean {
  if (CONTAINER_FOLDER.test(path)) return false;
  return RESOURCE_TREE.test(`${path}/`) || !isLeftAlone(`${within}/`);
}

function isLeftAlone(within: string): boolean {
  return PRIVATE_FOLDER.test(within) || BULK_FOLDER.test(within);
}

/** Whether a file that was found is worth opening, as itself or for what is packed in it. */
export function wantsFile({ name, path, within = '' }: Place, kinds: readonly EvidenceKind[]): boolean {
  if (ARCHIVE.test(path)) return !isLeftAlone(within) && !RESOURCE_TREE.test(within) && !/\/\._[^/]*$/.test(path);
  const packed = /\.(gz|xz)$/i;
  return roleOf({ name, path: path.replace(packed, ''), within: within.replace(packed, '') }, kinds).is !== 'ignored';
}

export function roleOf({ path, within }: Place, kinds: readonly EvidenceKind[]): Role {
  const folder = path.slice(0, path.lastIndexOf('/'));
  const file = path.slice(folder.length + 1);
  if (within === undefined) return LOOSE;
  if (file.startsWith('._')) return IGNORED;
  const resources = resourceFile(path, kinds);
  if (resources) return resources;
  if (isLeftAlone(within) || RESOURCE_TREE.test(within)) return IGNORED;
  if (file === 'timestamp') return { is: 'timestamp', root: folder };
  if (file === GATHER_RECORD) return { is: 'record', root: folder };
  if (INSTALLER_LOG.test(path)) return { is: 'installer-log' };
  const insights = insightsFile(path);
  if (insights) {
    const kind = kinds.find(({ resource }) => resource === insights.resource);
    return kind ? { is: 'objects', root: insights.root, kind, insights: true } : IGNORED;
  }
  return READABLE.test(path) && !file.startsWith('.') && !PRIVATE_FILE.test(file) ? LOOSE : IGNORED;
}

/** A file of `oc adm inspect`: `<group>/<plural>.yaml`, `<group>/<plural>/<name>.yaml` or `pods/<name>/<name>.yaml`. */
function resourceFile(path: string, kinds: readonly EvidenceKind[]): Role | undefined {
  const pod = POD_FILE.exec(path);
  const match = pod ?? RESOURCE_FILE.exec(path);
  if (!match) return undefined;
  const [namespace, group, plural] = pod ? [pod[1], 'core', 'pods'] : match.slice(1);
  const kind = kinds.find(
    (wanted) =>
      wanted.resource.plural === plural && groupFolder(wanted.resource) === group && isWantedIn(wanted, namespace),
  );
  return kind ? { is: 'objects', root: path.slice(0, match.index), kind } : IGNORED;
}

function isWantedIn({ resource, namespace: only, routineToo }: EvidenceKind, namespace: string | undefined): boolean {
  if (namespace === undefined) return !resource.namespaced;
  if (only !== undefined) return namespace === only;
  return routineToo || !['Pod', 'Event'].includes(resource.kind) || isPlatformNamespace(namespace);
}
