import { messageOf } from '../../system/errors.ts';
import type { Group, Inventory } from './inventory.ts';
import { readLiteral } from './python-literal.ts';
import { shellWords } from './shell-words.ts';
import { badInventory, type Origin, type Sourced, type Value } from './values.ts';

const HEADER = /^\[([^:\]\s]+)(?::(\w+))?]\s*(?:#.*)?$/;
const CHILD = /^([^:\]\s]+)\s*(?:#.*)?$/;

/** A group that has been used, and that the file has yet to declare. */
interface Undeclared {
  readonly origin: Origin;
  readonly parents: Map<Group, Origin>;
}

function variable(text: string, origin: Origin): Sourced<Value> {
  try {
    return { ...origin, value: readLiteral(text) };
  } catch (error) {
    throw badInventory(origin, messageOf(error));
  }
}

function splitAssignment(text: string): [string, string] | undefined {
  const at = text.indexOf('=');
  return at < 0 ? undefined : [text.slice(0, at), text.slice(at + 1)];
}

class IniReader {
  readonly #inventory: Inventory;
  readonly #undeclared = new Map<string, Undeclared>();
  #group: Group;
  #section = 'hosts';

  constructor(inventory: Inventory) {
    this.#inventory = inventory;
    this.#group = inventory.group('ungrouped');
  }

  read(text: string, origin: Origin): void {
    const [, name, section = 'hosts'] = HEADER.exec(text) ?? [];
    if (name) this.#open(name, section, origin);
    else if (text.startsWith('[') && text.endsWith(']')) {
      throw badInventory(origin, 'a section must be [group], [group:vars] or [group:children], with no spaces');
    } else if (this.#section === 'hosts') this.#readHosts(text, origin);
    else if (this.#section === 'vars') this.#readVariable(text, origin);
    else this.#readChild(text, origin);
  }

  finish(): void {
    for (const [name, { origin }] of this.#undeclared) {
      throw badInventory(origin, `the group "${name}" is not declared; add a section [${name}], which may be empty`);
    }
  }

  #open(name: string, section: string, origin: Origin): void {
    if (!['hosts', 'vars', 'children'].includes(section)) {
      throw badInventory(origin, `unknown kind of section "${section}"; use [${name}:vars] or [${name}:children]`);
    }
    if (section === 'vars' && !this.#inventory.groups.has(name)) this.#await(name, origin);
    this.#group = this.#inventory.group(name);
    this.#section = section;
    if (section === 'vars') return;
    for (const [parent, listed] of this.#undeclared.get(name)?.parents ?? []) {
      this.#inventory.addChild(parent, this.#group, listed);
    }
    this.#undeclared.delete(name);
  }

  #await(name: string, origin: Origin): Undeclared {
    const entry = this.#undeclared.get(name) ?? { origin, parents: new Map() };
    this.#undeclared.set(name, entry);
    return entry;
  }

  #readChild(text: string, origin: Origin): void {
    const name = CHILD.exec(text)?.[1];
    const parent = this.#group.name;
    if (!name) throw badInventory(origin, `[${parent}:children] takes one group on a line; hosts go under [${parent}]`);
    const child = this.#inventory.groups.get(name);
    if (child) this.#inventory.addChild(this.#group, child, origin);
    else this.#await(name, origin).parents.set(this.#group, origin);
  }

  #readVariable(text: string, origin: Origin): void {
    const assignment = splitAssignment(text);
    if (!assignment) throw badInventory(origin, `[${this.#group.name}:vars] takes one name=value on a line`);
    this.#inventory.setGroupVariable(this.#group, assignment[0].trim(), variable(assignment[1].trim(), origin));
  }

  #readHosts(text: string, origin: Origin): void {
    const words = shellWords(text, { comments: true });
    if (!words) throw badInventory(origin, 'a quote is not closed, or the line ends in a backslash');
    const [pattern = '', ...assignments] = words;
    if (pattern.endsWith(':') || pattern === '---') {
      throw badInventory(
        origin,
        'this looks like YAML in an INI file; a colon after a host must be followed by a port',
      );
    }
    const variables = assignments.map((word, index) => {
      const assignment = splitAssignment(word);
      if (assignment) return [assignment[0], variable(assignment[1], origin)] as const;
      throw badInventory(origin, `word ${index + 2} is not name=value; put a value that has spaces in quotes`);
    });
    this.#inventory.addHosts(this.#group, pattern, new Map(variables), origin);
  }
}

export function readIni(text: string, file: string, inventory: Inventory): void {
  const reader = new IniReader(inventory);
  for (const [index, line] of text.split('\n').entries()) {
    if (!/^\s*([#;]|$)/.test(line)) reader.read(line.trim(), { file, line: index + 1 });
  }
  reader.finish();
}
