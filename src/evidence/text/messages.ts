import type { ObjectRef } from '../../health/report.ts';
import type { Message } from '../../health/snapshot.ts';
import { commandIn } from './command.ts';
import { type Line, origin } from './lines.ts';
import { complains, journalHost } from './log-level.ts';
import type { Page, Reader } from './reader.ts';

const EVENT_OBJECT =
  /\b(pod|node|machine|deployment|daemonset|replicaset)\/([\w.-]+)|(\S+?)(?:\.[0-9a-f]{16})? (Pod|Node) (?:\S+ )?Warning/;

/** A shorter line was not wrapped, and a longer message has said enough. */
const WRAP = { least: 55, most: 900 };

function aboutOf(line: Line, { subject, command }: Page): ObjectRef | undefined {
  const [, type, slashed, named, kind] =
    line.level === 'warning' ? (EVENT_OBJECT.exec(line.text.slice(0, 500)) ?? []) : [];
  if (type && slashed) return { kind: type.charAt(0).toUpperCase() + type.slice(1), name: slashed };
  if (named && kind) return { kind, name: named };
  const host = journalHost(line.quote);
  if (host) return { kind: 'Host', name: host };
  const name = subject?.name ?? command?.name;
  const known = subject?.kind ?? command?.kind ?? (line.level === 'warning' ? 'Pod' : undefined);
  return name && known && line.level !== 'plain'
    ? { kind: known, name, namespace: subject?.namespace ?? command?.namespace }
    : undefined;
}

/** Keeps the lines that no other reader knows as messages, and joins those that were wrapped. */
export class MessageReader implements Reader {
  readonly #page: Page;
  #last: Message | undefined;
  #indent = 0;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    if (this.#last) this.#page.store.note(this.#last);
    this.#last = undefined;
  }

  read(line: Line): boolean {
    const { text } = line;
    // A command may search for the words of an error, but it is none.
    if (line.level === 'plain' && text.length < 200 && commandIn(text)) return false;
    const level = line.level === 'plain' && complains(text) ? 'error' : line.level;
    const last = this.#last;
    const inBlock = line.indent > 0 && line.indent === this.#indent && !/^[A-Z]/.test(text);
    const goesOn = text !== '' && (inBlock || (level === 'plain' && /^[a-z]/.test(text)));
    this.#indent = line.indent;
    if (last && goesOn && line.level === 'plain' && last.text.length > WRAP.least && last.text.length < WRAP.most) {
      this.#last = { ...last, text: `${last.text} ${text}`, level: last.level === 'plain' ? level : last.level };
      return true;
    }
    this.end();
    if (text) this.#last = { ...origin(line), text, level, about: aboutOf({ ...line, level }, this.#page) };
    return true;
  }
}
