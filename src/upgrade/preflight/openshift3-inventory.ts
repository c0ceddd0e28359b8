// Takes from an inventory what decides whether openshift-ansible's upgrade will succeed.
import type { Labels } from '../../api/meta.ts';
import { selectorText } from '../../api/selector.ts';
import {
  COMPONENTS,
  type InventoryNode,
  type OpenShift3Inventory,
  type Setting,
} from '../../health/preflight/openshift3.ts';
import type { Version } from '../../health/preflight/versions.ts';
import type { Fact, Sourced } from '../../health/snapshot.ts';
import type { Host, Inventory } from '../../install/inventory/inventory.ts';
import { type Form, LABELS, Problems, Settings, TEXT } from '../../install/inventory/settings.ts';
import { INVALID_INVENTORY, type Origin, placeOf, quoted } from '../../install/inventory/values.ts';
import { describeProblem, InvalidInput } from '../../system/errors.ts';
import {
  ANYTHING,
  BOOL,
  COUNT,
  defaultNodeGroups,
  NAMES_WEB_CONSOLE,
  NODE_GROUPS,
  RELEASE,
  SELECTOR,
} from './openshift3-forms.ts';

const REMOVED_IN_3_11 = ['openshift_node_labels', 'openshift_hostname'];
const INFRA_SELECTOR = 'openshift_hosted_infra_selector';

function factsOf(hosts: ReadonlyMap<Host, Origin>): Fact[] {
  return [...hosts].map(([{ name }, origin]) => ({ name, source: placeOf(origin) }));
}

function selectorIn(settings: Settings, form: Form<Labels>, ...names: string[]): Setting<Labels> | undefined {
  const found = settings.get(form, ...names);
  return (
    found && { ...quoted(found, `the selector is ${selectorText({ matchLabels: found.value })}`), value: found.value }
  );
}

/** `cluster` holds the variables of the first master, which is where the playbooks deploy from. */
function readComponents(cluster: Settings, ownRouters: boolean): OpenShift3Inventory['components'] {
  const enabled = (name: string): boolean => cluster.get(BOOL, name)?.value ?? true;
  const hosted = (part: string): OpenShift3Inventory['components']['router'] => ({
    enabled: enabled(`openshift_hosted_manage_${part}`) && !(part === 'router' && ownRouters),
    selector: selectorIn(
      cluster,
      SELECTOR,
      `openshift_hosted_${part}_selector`,
      `openshift_${part}_selector`,
      INFRA_SELECTOR,
    ),
    replicas: cluster.get(COUNT, `openshift_hosted_${part}_replicas`)?.value,
  });
  const withoutWebConsole =
    cluster.get(TEXT, 'openshift_deployment_subtype', 'deployment_subtype')?.value === 'registry' ||
    cluster.get(NAMES_WEB_CONSOLE, 'osm_disabled_features')?.value;
  return {
    webconsole: {
      enabled: enabled('openshift_web_console_install') && !withoutWebConsole,
      selector: selectorIn(cluster, LABELS, COMPONENTS.webconsole.variable),
    },
    console: {
      enabled: enabled('openshift_console_install'),
      selector: selectorIn(cluster, LABELS, COMPONENTS.console.variable),
    },
    router: hosted('router'),
    'docker-registry': hosted('registry'),
  };
}

function readNode(
  settings: Settings,
  groups: ReadonlyMap<string, Labels> | undefined,
): Omit<InventoryNode, keyof Fact | 'master'> {
  const schedulable = settings.get(BOOL, 'openshift_schedulable');
  const written = (): string | undefined => settings.get(TEXT, 'openshift_schedulable')?.value;
  return {
    labels: settings.get(LABELS, 'openshift_node_labels')?.value ?? {},
    groupLabels: groups?.get(settings.get(TEXT, 'openshift_node_group_name')?.value ?? ''),
    cordonSetting: schedulable?.value === false ? quoted(schedulable, `openshift_schedulable=${written()}`) : undefined,
  };
}

function removedIn(all: readonly Settings[]): Sourced[] {
  const uses = all.flatMap((settings) =>
    REMOVED_IN_3_11.flatMap((name) => {
      const use = settings.get(ANYTHING, name);
      return use ? [quoted(use, name)] : [];
    }),
  );
  return [...new Map(uses.map((use) => [`${use.source} ${use.quote}`, use])).values()];
}

/** Throws an InvalidInput for the variables that it needs and cannot read. */
export function readOpenShift3(inventory: Inventory, source: string, to: Version): OpenShift3Inventory {
  const problems = new Problems();
  const settingsOf = (host: Host): Settings => new Settings(inventory.variablesOf(host), problems);
  const masters = inventory.membersOf('masters');
  const [firstMaster] = masters.keys();
  if (!firstMaster)
    throw new InvalidInput(INVALID_INVENTORY, [{ file: source, path: 'masters', message: 'the group has no host' }]);
  const cluster = settingsOf(firstMaster);
  const groups =
    to.minor === 9 ? undefined : (cluster.get(NODE_GROUPS, 'openshift_node_groups')?.value ?? defaultNodeGroups());
  const nodes = [...inventory.membersOf('nodes')].map(([host, origin]) => ({
    host,
    origin,
    settings: settingsOf(host),
  }));
  const release = cluster.get(RELEASE, 'openshift_release');
  const routers = cluster.get(ANYTHING, 'openshift_hosted_routers');
  const result: OpenShift3Inventory = {
    source,
    masters: factsOf(masters),
    etcd: factsOf(inventory.membersOf('etcd')),
    nodes: nodes.map(({ host, origin, settings }) => ({
      name: host.name,
      source: placeOf(origin),
      master: masters.has(host),
      ...readNode(settings, groups),
    })),
    release: release?.value
      ? { ...quoted(release, `openshift_release=${release.value.text}`), value: release.value }
      : undefined,
    infraSelector: cluster.get(SELECTOR, INFRA_SELECTOR)?.value,
    components: readComponents(cluster, routers !== undefined),
    removed: removedIn(nodes.map(({ settings }) => settings)),
    unchecked: [
      ...inventory.warnings.map(describeProblem),
      ...(routers ? [`${placeOf(routers)}: the routers of openshift_hosted_routers`] : []),
    ],
  };
  if (problems.list().length > 0) throw new InvalidInput(INVALID_INVENTORY, problems.list());
  return result;
}
