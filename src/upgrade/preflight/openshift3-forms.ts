// The values of openshift-ansible's variables, read as its playbooks read them.
import type { Labels } from '../../api/meta.ts';
import { parseVersion, type Version } from '../../health/preflight/versions.ts';
import { type Form, structureOf, SWITCH, textOf } from '../../install/inventory/settings.ts';
import type { Value } from '../../install/inventory/values.ts';

/** Ansible's `bool` filter, to which anything that it does not know is false. */
export const BOOL: Form<boolean> = { expected: SWITCH.expected, read: (value) => SWITCH.read(value) ?? false };

/** For a variable that matters by being set at all. */
export const ANYTHING: Form<true> = { expected: '', pick: () => true, read: () => true };

export const COUNT: Form<number> = {
  expected: 'a whole number',
  read: (value) => (/^\d{1,9}$/.test(textOf(value) ?? '') ? Number(textOf(value)) : undefined),
};

/** An INI file makes the number 3.1 of an unquoted 3.10. Null stands for a release that says nothing. */
export const RELEASE: Form<Version | null> = {
  expected: 'a version',
  pick: (value) => (value === 3.1 ? '3.10' : (/^v?[\d.]+/.exec(textOf(value) ?? '')?.[0] ?? '')),
  read: (value) => parseVersion(textOf(value) ?? '') ?? null,
};

export const NAMES_WEB_CONSOLE: Form<boolean> = {
  expected: 'a list of features',
  read: (value) => [value].flat().some((item) => textOf(item)?.includes('WebConsole')),
};

function labelsIn(pairs: string): Labels | undefined {
  const matches = pairs
    .split(',')
    .filter((pair) => pair.trim() !== '')
    .map((pair) => /^\s*([^\s=!]+)\s*=\s*([^\s=]*)\s*$/.exec(pair));
  return matches.every((match) => match !== null)
    ? Object.fromEntries(matches.map(([, key, value]) => [key, value]))
    : undefined;
}

export const SELECTOR: Form<Labels> = {
  expected: 'labels, such as region=infra,zone=east',
  read: (value) => (typeof value === 'string' ? labelsIn(value) : undefined),
};

function namesAndLabels(value: Value): Value {
  const groups = structureOf(value);
  if (!Array.isArray(groups)) return value;
  return groups.map((group) =>
    group instanceof Map ? [group.get('name') ?? null, group.get('labels') ?? null] : null,
  );
}

export const NODE_GROUPS: Form<Map<string, Labels>> = {
  expected: `a list of groups, such as [{'name': 'node-config-infra', 'labels': ['node-role.kubernetes.io/infra=true']}]`,
  pick: namesAndLabels,
  read(value) {
    if (!Array.isArray(value)) return undefined;
    const groups = new Map<string, Labels>();
    for (const group of value) {
      const [name, pairs] = Array.isArray(group) ? group : [];
      const labels = Array.isArray(pairs) ? labelsIn(pairs.map(textOf).join()) : undefined;
      if (typeof name !== 'string' || !labels) return undefined;
      groups.set(name, labels);
    }
    return groups;
  },
};

const ROLES_OF_GROUP = {
  master: ['master'],
  infra: ['infra'],
  compute: ['compute'],
  'master-infra': ['master', 'infra'],
  'all-in-one': ['master', 'infra', 'compute'],
};

export function defaultNodeGroups(): Map<string, Labels> {
  return new Map(
    Object.entries(ROLES_OF_GROUP).flatMap(([group, roles]) => {
      const labels = Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, 'true']));
      return ['', '-crio'].map((runtime) => [`node-config-${group}${runtime}`, labels] as const);
    }),
  );
}
