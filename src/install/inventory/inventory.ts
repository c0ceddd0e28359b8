import type { InputProblem } from '../../system/errors.ts';
import { expandPattern } from './host-pattern.ts';
import { MAX_DEPTH, MAX_ENTRIES, MAX_HOSTS } from './limits.ts';
import { badInventory, type Origin, type Sourced, type Value, type Variables } from './values.ts';

export interface Host {
  readonly name: string;
  /** The first line that names it. */
  readonly origin: Origin;
  readonly groups: Set<Group>;
  readonly variables: Variables;
}

export interface Group {
  readonly name: string;
  /** Its own hosts, without those of its children, and the line that lists each. */
  readonly hosts: Map<Host, Origin>;
  readonly children: Set<Group>;
  readonly parents: Map<Group, Origin | undefined>;
  readonly variables: Variables;
  priority: number;
  /** The longest way down from `all`. It is known once the inventory is complete. */
  depth?: number;
}

/** The variables in the `group_vars` and `host_vars` folders beside one source, by group and by host. */
export interface VariableFiles {
  readonly groups: ReadonlyMap<string, Variables>;
  readonly hosts: ReadonlyMap<string, Variables>;
}

/** The groups and all that they lead to. A Set's iterator also visits what is added on the way. */
function closure(start: Iterable<Group>, next: (group: Group) => Iterable<Group>): Group[] {
  const found = new Set(start);
  for (const group of found) for (const other of next(group)) found.add(other);
  return [...found];
}

function byPrecedence(a: Group, b: Group): number {
  return (a.depth ?? 0) - (b.depth ?? 0) || a.priority - b.priority || (a.name < b.name ? -1 : 1);
}

function measureDepth(group: Group, trail: readonly Group[]): number {
  if (group.depth !== undefined) return group.depth;
  let depth = 0;
  for (const [parent, origin] of group.parents) {
    if (origin && (parent === group || trail.includes(parent))) {
      throw badInventory(origin, `the group "${group.name}" is among its own children`);
    }
    depth = Math.max(depth, trail.length > MAX_DEPTH ? trail.length : measureDepth(parent, [...trail, group]) + 1);
    if (origin && depth > MAX_DEPTH) throw badInventory(origin, `groups are nested more than ${MAX_DEPTH} deep`);
  }
  group.depth = depth;
  return depth;
}

/** Hosts, groups and variables, in the order and with the precedence that Ansible gives them. */
export class Inventory {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  readonly variableFiles: VariableFiles[] = [];
  /** What Ansible passes over, or reads in a way that the author is unlikely to have meant. */
  readonly warnings: InputProblem[] = [];
  readonly all = this.group('all');
  readonly #ungrouped = this.group('ungrouped');
  #entries = 0;

  constructor() {
    this.addChild(this.all, this.#ungrouped);
  }

  /** The group of that name, which is made if it is new. */
  group(name: string): Group {
    const group = this.groups.get(name) ?? {
      name,
      hosts: new Map(),
      children: new Set(),
      parents: new Map(),
      variables: new Map(),
      priority: 1,
    };
    this.groups.set(name, group);
    return group;
  }

  addChild(parent: Group, child: Group, origin?: Origin): void {
    if (origin && child === this.all) throw badInventory(origin, 'the group "all" cannot be the child of another');
    parent.children.add(child);
    child.parents.set(parent, origin);
  }

  setGroupVariable(group: Group, name: string, variable: Sourced<Value>): void {
    if (name !== 'ansible_group_priority') {
      group.variables.set(name, variable);
      return;
    }
    const { value } = variable;
    group.priority = Math.trunc(typeof value === 'object' ? Number.NaN : Number(value));
    if (Number.isNaN(group.priority)) throw badInventory(variable, `${name} must be a whole number`);
  }

  addHosts(group: Group, pattern: string, variables: Variables, origin: Origin): void {
    const { names, port } = expandPattern(pattern, origin);
    if (names.length === 0) this.warn(origin, 'the range runs backwards, so it stands for no host');
    this.#entries += names.length * (1 + variables.size);
    if (this.#entries > MAX_ENTRIES) {
      throw badInventory(origin, `with ranges expanded, more than ${MAX_ENTRIES} hosts and variables are listed`);
    }
    for (const name of names) {
      const host = this.hosts.get(name) ?? this.#newHost(name, port, origin);
      this.#join(host, group, origin);
      this.#setHostVariables(host, variables, origin);
    }
  }

  warn({ file, line }: Origin, message: string): void {
    this.warnings.push({ file, line, path: '', message });
  }

  /** Puts what belongs to no group under `all` and `ungrouped`, once every source has been read. */
  complete(): void {
    for (const group of this.groups.values()) {
      if (group !== this.all && group.parents.size === 0) this.addChild(this.all, group);
    }
    for (const group of this.groups.values()) measureDepth(group, []);
    for (const host of this.hosts.values()) {
      if ([...host.groups].some((group) => group !== this.all && group !== this.#ungrouped)) {
        this.#ungrouped.hosts.delete(host);
        host.groups.delete(this.#ungrouped);
      } else this.#join(host, this.#ungrouped, host.origin);
    }
  }

  /** The hosts of a group and of its children, each with a line that puts it there. */
  membersOf(name: string): Map<Host, Origin> {
    const group = this.groups.get(name);
    return new Map(closure(group ? [group] : [], ({ children }) => children).flatMap(({ hosts }) => [...hosts]));
  }

  /** Every variable that applies to the host, as the place with the highest precedence sets it. */
  variablesOf(host: Host): Variables {
    const groups = closure(host.groups, ({ parents }) => parents.keys()).sort(byPrecedence);
    const fromFiles = (some: readonly Group[]): (Variables | undefined)[] =>
      this.variableFiles.flatMap((files) => some.map(({ name }) => files.groups.get(name)));
    const layers = [
      ...groups.map(({ variables }) => variables),
      ...fromFiles([this.all]),
      ...fromFiles(groups.filter((group) => group !== this.all)),
      host.variables,
      ...this.variableFiles.map((files) => files.hosts.get(host.name)),
    ];
    return new Map(layers.flatMap((layer) => [...(layer ?? [])]));
  }

  #newHost(name: string, port: number | undefined, origin: Origin): Host {
    if (this.hosts.size === MAX_HOSTS) throw badInventory(origin, `the inventory has more than ${MAX_HOSTS} hosts`);
    const host: Host = { name, origin, groups: new Set(), variables: new Map() };
    if (port) host.variables.set('ansible_port', { ...origin, value: port });
    this.hosts.set(name, host);
    return host;
  }

  #join(host: Host, group: Group, origin: Origin): void {
    if (!group.hosts.has(host)) group.hosts.set(host, origin);
    host.groups.add(group);
  }

  #setHostVariables(host: Host, variables: Variables, origin: Origin): void {
    const namesake = this.groups.get(host.name);
    if (namesake && variables.size > 0) {
      this.warn(origin, `"${host.name}" is also a group, and as in Ansible these variables go to the whole group`);
    }
    for (const [name, variable] of variables) {
      if (namesake) this.setGroupVariable(namesake, name, variable);
      else host.variables.set(name, variable);
    }
  }
}
