import type { FactStore } from '../fact-store.ts';
import type { Command } from './command.ts';
import type { Line } from './lines.ts';

/** What the readers of one text share. */
export interface Page {
  readonly store: FactStore;
  /** The names in the tables so far, by kind. */
  readonly rows: Map<string, Set<string>>;
  /** The last command seen. */
  command?: Command;
  /** The object that is being described. */
  subject?: { kind?: string; name?: string; namespace?: string };
  /** The line continues a message in a description. */
  inMessage?: boolean;
}

/** Reads one kind of text, line by line. */
export interface Reader {
  /** Gives true if the line is spoken for, so that no later reader sees it. */
  read(line: Line): boolean;
  /** A new command starts, or the text ends. */
  end?(): void;
}
