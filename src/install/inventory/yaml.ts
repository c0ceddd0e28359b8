import type { Group, Inventory } from './inventory.ts';
import { badInventory, type Mapping, type Value } from './values.ts';
import { readYamlFile, variablesIn, type YamlFile } from './yaml-file.ts';

type Path = readonly string[];

class YamlReader {
  readonly #yaml: YamlFile;
  readonly #inventory: Inventory;

  constructor(yaml: YamlFile, inventory: Inventory) {
    this.#yaml = yaml;
    this.#inventory = inventory;
  }

  readGroup(name: string, content: Value, path: Path): Group {
    const group = this.#inventory.group(name);
    for (const [key, value] of this.#mapping(content, path)) {
      const inner = [...path, key];
      // A single name may stand for a mapping with that one key.
      const section = (): Mapping =>
        typeof value === 'string' ? new Map([[value, null]]) : this.#mapping(value, inner);
      if (key === 'hosts') this.#readHosts(group, section(), inner);
      else if (key === 'vars') this.#readVariables(group, section(), inner);
      else if (key === 'children') this.#readChildren(group, section(), inner);
      else
        this.#inventory.warn(this.#yaml.originOf(inner), `"${key}" is skipped: a group has hosts, vars and children`);
    }
    return group;
  }

  #mapping(value: Value, path: Path): Mapping {
    if (value === null || value instanceof Map) return value ?? new Map();
    const single =
      typeof value === 'string' && value.includes('\u00a0') ? 'text with a no-break space' : 'a single value';
    const found = Array.isArray(value) ? 'a list' : single;
    throw badInventory(this.#yaml.originOf(path), `"${path.at(-1)}" must be a mapping, as in "name:", not ${found}`);
  }

  #readHosts(group: Group, hosts: Mapping, path: Path): void {
    for (const [pattern, content] of hosts) {
      const inner = [...path, pattern];
      const variables = variablesIn(this.#yaml, this.#mapping(content || null, inner), inner);
      this.#inventory.addHosts(group, pattern, variables, this.#yaml.originOf(inner));
    }
  }

  #readVariables(group: Group, variables: Mapping, path: Path): void {
    for (const [name, variable] of variablesIn(this.#yaml, variables, path)) {
      this.#inventory.setGroupVariable(group, name, variable);
    }
  }

  #readChildren(group: Group, children: Mapping, path: Path): void {
    for (const [name, content] of children) {
      const inner = [...path, name];
      this.#inventory.addChild(group, this.readGroup(name, content, inner), this.#yaml.originOf(inner));
    }
  }
}

export function readYaml(text: string, file: string, inventory: Inventory): void {
  const yaml = readYamlFile(text, file);
  if (yaml.root.get('plugin')) {
    const message = 'this configures an inventory plugin, and Slipway runs none';
    throw badInventory(yaml.originOf(['plugin']), `${message}; save "ansible-inventory --list --yaml" and give that`);
  }
  const reader = new YamlReader(yaml, inventory);
  for (const [name, content] of yaml.root) {
    if (content === null || content instanceof Map) reader.readGroup(name, content, [name]);
    else inventory.warn(yaml.originOf([name]), `"${name}" is skipped: a group must be a mapping`);
  }
}
