import type { Inventory } from './inventory.ts';
import { isScalar, type Mapping, type Value } from './values.ts';

/** Variables that Ansible sets itself, and leaves out of a listing. */
const INTERNAL = new RegExp(
  '^(ansible_(diff_mode|config_file|facts|forks|inventory_sources|limit|playbook_python|run_tags|skip_tags|verbosity|version)' +
    '|inventory_(dir|file|hostname|hostname_short)|groups|group_names|omit|playbook_dir)$',
);

function withoutEmpty(entries: readonly (readonly [string, Value[] | Mapping])[]): Mapping {
  return new Map(entries.filter(([, content]) => (Array.isArray(content) ? content.length : content.size) > 0));
}

/** `JSON.stringify` can write neither a bigint nor a Map, and leaves some characters that steer a terminal as they are. */
function toJson(value: Value, indent = ''): string {
  if (typeof value === 'bigint') return String(value);
  if (isScalar(value)) {
    const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
    return JSON.stringify(value).replace(/[\p{Cc}\p{Bidi_Control}]/gu, escaped);
  }
  const inner = `${indent}    `;
  const items = Array.isArray(value)
    ? value.map((item) => toJson(item, inner))
    : [...value].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, item]) => `${toJson(key)}: ${toJson(item, inner)}`);
  const body = items.length > 0 ? `\n${inner}${items.join(`,\n${inner}`)}\n${indent}` : '';
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** The JSON that `ansible-inventory --list` prints. */
export function listInventory(inventory: Inventory): string {
  const groups = [...inventory.groups.values()].map((group) => {
    const hosts = group === inventory.all ? [] : [...group.hosts.keys()].map(({ name }) => name);
    const children = [...group.children].map(({ name }) => name);
    return [group.name, withoutEmpty(Object.entries({ hosts, children }))] as const;
  });
  const hostvars = [...inventory.hosts.values()].map((host) => {
    const shown = [...inventory.variablesOf(host)].filter(([name]) => !INTERNAL.test(name));
    return [host.name, new Map(shown.map(([name, { value }]) => [name, value]))] as const;
  });
  return toJson(withoutEmpty(groups).set('_meta', new Map([['hostvars', withoutEmpty(hostvars)]])));
}
