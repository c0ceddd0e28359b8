import { SECOND } from '../../system/duration.ts';
import { printable } from '../../system/text.ts';
import { Bell } from '../../system/waiting.ts';
import type { Scene } from '../picture/picture.ts';

/** A viewer that hears nothing for a few of these knows that it has lost the console. */
const HEARTBEAT = 3 * SECOND;

const written = new WeakMap<object, string>();

/** A part of a scene is written once, however many look at it. */
function jsonOf(part: object): string {
  const json = written.get(part) ?? printable(JSON.stringify(part));
  written.set(part, json);
  return json;
}

/** Hands the latest scene to any number of viewers. A slow one misses scenes, and holds up nobody. */
export class Feed {
  readonly #viewers = new Set<Bell>();
  readonly #onViewers: (count: number) => void;
  #scene: Partial<Scene> = {};

  constructor(onViewers: (count: number) => void = () => undefined) {
    this.#onViewers = onViewers;
  }

  /** With no scene, a new viewer waits for the next one. */
  show(scene: Scene | undefined): void {
    this.#scene = scene ?? {};
    for (const viewer of this.#viewers) viewer.ring();
  }

  /** Yields JSON objects with the fields of the scene that this viewer lacks, and an empty one as a heartbeat. */
  async *changes(withTimeline: boolean, signal: AbortSignal): AsyncGenerator<string> {
    const bell = new Bell();
    let sent = new Map<string, string>();
    let sentAt = 0;
    this.#onViewers(this.#viewers.add(bell).size);
    try {
      while (!signal.aborted) {
        const parts = Object.entries(this.#scene)
          .filter(([field]) => withTimeline || field !== 'timeline')
          .map(([field, part]) => [field, jsonOf(part)] as const);
        const changed = parts.filter(([field, json]) => sent.get(field) !== json);
        if (changed.length > 0 || Date.now() - sentAt >= HEARTBEAT) {
          [sent, sentAt] = [new Map(parts), Date.now()];
          yield `{${changed.map(([field, json]) => `"${field}":${json}`).join()}}`;
        }
        await bell.wait(sentAt + HEARTBEAT - Date.now(), signal);
      }
    } finally {
      this.#viewers.delete(bell);
      this.#onViewers(this.#viewers.size);
    }
  }
}
