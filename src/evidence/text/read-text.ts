import type { FactStore } from '../fact-store.ts';

/** Keeps each line of a text as a message. */
export function readText(text: string, file: string, store: FactStore): void {
  for (const [index, line] of text.split('\n').entries()) {
    store.messages.push({ source: `${file}:${index + 1}`, text: line, level: 'plain' });
  }
}
