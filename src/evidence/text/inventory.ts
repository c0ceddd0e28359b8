// The hosts of an OpenShift 3 inventory, as far as they decide where pods may run.
import type { Line } from './lines.ts';
import type { Page, Reader } from './reader.ts';

const SECTION = /(?<![^ ])\[([\w:]{2,40})\](?![^ ])/;
const HOST = /^([\w.[\]:-]+)((?: \w+=(?:"[^"]*"|'[^']*'|\S*))*) ?/;

export class InventoryReader implements Reader {
  readonly #page: Page;
  #section = '';

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    this.#section = '';
  }

  read(line: Line): boolean {
    if (line.text.startsWith('#')) return false;
    const [before = '', ...rest] = line.text.split(SECTION);
    let found = this.#readHosts(before, line);
    for (let index = 0; index < rest.length; index += 2) {
      this.#section = rest[index] ?? '';
      found = this.#readHosts(rest[index + 1] ?? '', line) || found;
    }
    // A flattened inventory shares its line with whatever else was written.
    return found && rest.length === 0;
  }

  #readHosts(text: string, { source }: Line): boolean {
    if (this.#section !== 'masters' && this.#section !== 'nodes') return false;
    let rest = text.trim();
    let found = false;
    while (rest) {
      const [quote = '', name = '', variables = ''] = HOST.exec(rest) ?? [];
      // A word is a host if it stands alone, has variables or has a domain. Anything else starts prose.
      if (!name || !(variables || quote === text.trim() || /\w\.\w|\]\.\w/.test(name))) {
        this.#section = '';
        break;
      }
      const setting = /openshift_schedulable=["']?(\w+)/.exec(variables)?.[1];
      const role = this.#section === 'masters' ? { master: true } : { infra: /infra/.test(variables), node: true };
      const schedulable = setting === undefined ? undefined : /^(true|yes|on|1)$/i.test(setting);
      this.#page.store.add('inventory', { name, source, quote: quote.trim(), ...role, schedulable });
      rest = rest.slice(quote.length);
      found = true;
    }
    return found;
  }
}
