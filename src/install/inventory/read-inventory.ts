import { dirname, extname, join } from 'node:path';
import { listFolder } from '../../system/files.ts';
import { filesAt, isFolder, readSource } from './files.ts';
import { readIni } from './ini.ts';
import { Inventory } from './inventory.ts';
import { badInventory, type Variables } from './values.ts';
import { readYaml } from './yaml.ts';
import { readYamlFile, variablesIn } from './yaml-file.ts';

/** In the order in which Ansible looks for a group's or a host's file. It reads only the first that exists. */
const YAML_EXTENSIONS = ['', '.yml', '.yaml', '.json'];
/** What Ansible passes over in an inventory directory. */
const NOT_A_SOURCE =
  /^\.|^(host_vars|group_vars|vars_plugins)$|(~|\.(py[co]|swp|bak|rpm|md|txt|rst|orig|ini|cfg|retry))$/;

function isYaml(text: string, file: string): boolean {
  const [firstLine = ''] = /^[ \t]*[^\s#;].*/m.exec(text) ?? [];
  if (file.endsWith('.ini') || /^\s*\[/.test(firstLine)) return false;
  return /\.(ya?ml|json)$/.test(file) || /^\s*(---|%YAML|\{|[^\s=]+:(\s|$))/.test(firstLine);
}

async function readFileInto(inventory: Inventory, file: string): Promise<void> {
  const text = await readSource(file);
  if (text.startsWith('#!')) {
    const message = 'this is an inventory script, and Slipway runs none';
    throw badInventory({ file, line: 1 }, `${message}; save "ansible-inventory --list --yaml" and give that`);
  }
  if (file.endsWith('.toml')) throw badInventory({ file }, 'TOML inventories are not read; use INI or YAML');
  (isYaml(text, file) ? readYaml : readIni)(text, file, inventory);
}

function holdsVariables(name: string): boolean {
  return !/^\.|~$/.test(name) && YAML_EXTENSIONS.includes(extname(name));
}

/** Names are matched against the folder's listing, so that a host called `../x` leads nowhere. */
async function readVariableFolder(folder: string, names: Iterable<string>): Promise<Map<string, Variables>> {
  const present = new Set(await listFolder(folder));
  const found = new Map<string, Variables>();
  for (const name of names) {
    const entry = YAML_EXTENSIONS.map((extension) => name + extension).find((candidate) => present.has(candidate));
    if (entry === undefined) continue;
    const layers: Variables[] = [];
    for (const file of await filesAt(join(folder, entry), holdsVariables)) {
      const yaml = readYamlFile(await readSource(file), file);
      layers.push(variablesIn(yaml, yaml.root, []));
    }
    found.set(name, new Map(layers.flatMap((layer) => [...layer])));
  }
  return found;
}

/** Reads inventory files and directories, with the `group_vars` and `host_vars` beside them. Nothing is executed. */
export async function readInventory(sources: readonly string[]): Promise<Inventory> {
  const inventory = new Inventory();
  for (const source of sources) {
    const files = await filesAt(source, (name) => !NOT_A_SOURCE.test(name));
    if (files.length === 0) {
      throw badInventory({ file: source }, 'the directory holds no inventory; name a file that ends in .ini by itself');
    }
    for (const file of files) await readFileInto(inventory, file);
  }
  inventory.complete();
  for (const source of sources) {
    const base = (await isFolder(source)) ? source : dirname(source);
    inventory.variableFiles.push({
      groups: await readVariableFolder(join(base, 'group_vars'), inventory.groups.keys()),
      hosts: await readVariableFolder(join(base, 'host_vars'), inventory.hosts.keys()),
    });
  }
  return inventory;
}
