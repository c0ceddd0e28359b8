import { readColumns } from './columns.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';
import { ageOf, type Row, TABLES, type Table } from './rows.ts';

const HEADER = /^(?:NAMESPACE )?((?:NAME|LAST SEEN)(?: [A-Z][A-Z_()-]+)+)$/;
const NAME = String.raw`(?<![^ ])(?:(?<namespace>(?:openshift|kube)-[a-z-]{1,60}|default|metal3) )??(?<name>(?!(?:True|False|Unknown|OK|error|externally|rendered-\S+|\d+(?:/\d+)?|(?:\d+[smhdy]){1,3}|v?\d+\.\d+\.\d+(?:-\S+)?) )[\w<\[*][^ ]{0,252}(?![^ ]))`;

/** In a table of a kind that no rule reads, these words still show trouble. */
const TROUBLE =
  / (Failed|Pending|Provisioning|Error|Lost|Degraded|Unhealthy|False \(\w+\)|error|insufficient|disconnected)( |$)/;

const LONGEST_TAIL = 3000;

const compiled = new Map<string, RegExp>();

function rowPattern(shape: string): RegExp {
  const pattern = compiled.get(shape) ?? new RegExp(`${NAME}${shape}(?![^ ])`, 'g');
  compiled.set(shape, pattern);
  return pattern;
}

/** Cheap to test, and true of every row that can be known without its header. */
const MAY_BE_ROW =
  / (?:\d+\/\d+ [A-Z]|(?:True|False|Unknown) [TFU]|(?:Not)?Ready|Unknown|Pending|Approved|Denied|true|false|Provision|Running|Deleting|Failed)/;

export class TableReader implements Reader {
  readonly #page: Page;
  #header = '';
  #table: Table | undefined;
  /** The header with its NAMESPACE. */
  #columns = '';
  #last: { table: Table; row: Row } | undefined;
  #rows = 0;
  #strays = 0;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    this.#header = '';
    this.#table = undefined;
    this.#last = undefined;
  }

  read(line: Line): boolean {
    const header = HEADER.exec(line.text)?.[1];
    if (header) return this.#start(header, line.text);
    const { command, store } = this.#page;
    if (/^No resources found/.test(line.text) && command?.kind && !command.filtered) store.listed.add(command.kind);
    if (line.text === '' && this.#rows > 1) this.end();
    const ownColumns = this.#header && !this.#table && line.level === 'plain';
    if (ownColumns && readColumns(this.#columns, line, this.#page)) return true;
    if (this.#readRows(line) || this.#continueRow(line)) return true;
    // A row may wrap once. More than that is whatever follows the table.
    if (this.#table && line.text !== '' && ++this.#strays > 1) this.end();
    if (ownColumns && TROUBLE.test(line.text) && line.text.length < 300) {
      const about = {
        kind: command?.kind ?? 'Object',
        name: line.text.split(' ', 2)[this.#columns === this.#header ? 0 : 1] ?? '',
      };
      store.note({ ...origin(line), text: line.text, level: 'error', about });
      return true;
    }
    return false;
  }

  /** A message in the last column may go on in the next lines. */
  #continueRow({ text, level }: Line): boolean {
    const last = this.#last;
    if (!last || level !== 'plain' || !/^[^A-Z$#]|^\w+(Degraded|Available|Progressing): /.test(text)) {
      this.#last = undefined;
      return false;
    }
    const row = { ...last.row, tail: `${last.row.tail} ${text}` };
    last.table.add(row, this.#page.store);
    this.#last = row.tail.length < LONGEST_TAIL ? { ...last, row } : undefined;
    return true;
  }

  #start(header: string, columns: string): boolean {
    this.#columns = columns;
    this.#header = header;
    this.#rows = 0;
    this.#strays = 0;
    this.#table = TABLES.find((table) => table.header.test(header));
    return true;
  }

  #readRows(line: Line): boolean {
    const own =
      this.#table ?? TABLES.find(({ kind }) => kind === this.#page.command?.kind && this.#page.command.verb === 'get');
    const headed =
      own?.headed && line.level === 'plain' && (this.#table || own.kind === 'MachineSet') ? own.headed : undefined;
    const candidates = MAY_BE_ROW.test(line.text) ? [...(own ? [own] : []), ...TABLES] : [];
    const attempts: [Table, string | undefined][] = [
      ...candidates.map((table): [Table, string | undefined] => [table, table.shape]),
      ...(own ? [[own, headed] as [Table, string | undefined]] : []),
    ];
    for (const [table, shape] of attempts) {
      const matches = shape ? [...line.text.matchAll(rowPattern(shape))] : [];
      if (matches.length === 0) continue;
      for (const [index, match] of matches.entries()) this.#add(table, line, match, matches[index + 1]?.index);
      return true;
    }
    return false;
  }

  #add(table: Table, line: Line, match: RegExpExecArray, end: number | undefined): void {
    const { command, store, rows } = this.#page;
    const cells = match.groups ?? {};
    const header = table === this.#table ? this.#header : '';
    const fact = {
      name: (cells.name ?? '').replace(/^[a-z][a-z0-9.]*\//, ''),
      namespace: /^(Pod|Machine|BareMetal|Deployment|Daemon)(?!Config)/.test(table.kind)
        ? (cells.namespace ?? command?.namespace)
        : undefined,
      created: ageOf(cells.age),
      source: line.source,
      quote: line.text.slice(match.index, end).trim(),
    };
    const row = { fact, cells, header, tail: line.text.slice(match.index + match[0].length, end).trim() };
    table.add(row, store);
    this.#last = table.endsInMessage && row.tail.includes(' ') ? { table, row } : undefined;
    rows.set(table.kind, (rows.get(table.kind) ?? new Set<string>()).add(fact.name));
    this.#rows++;
    this.#strays = 0;
    if (header && !(command?.kind === table.kind && command.filtered)) store.listed.add(table.kind);
  }
}
