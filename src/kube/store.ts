import { type KubeObject, keyOf } from '../api/meta.ts';

/** `before` is undefined for a new object, and `after` for a deleted one. */
export type Listener<T> = (after: T | undefined, before: T | undefined) => void;

/** Names the values under which an object can be looked up. Declare it once: its identity names the index. */
export type Index<T> = (object: T) => readonly (string | undefined)[];

/** Objects of one kind by key and by index. What it hands out is shared: never change it. */
export class Store<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #indexes = new Map<Index<T>, Map<string, Set<T>>>();
  readonly #listeners: Listener<T>[] = [];

  get size(): number {
    return this.#objects.size;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  list(): T[] {
    return [...this.#objects.values()];
  }

  find(index: Index<T>, value: string): T[] {
    let entries = this.#indexes.get(index);
    if (!entries) {
      entries = new Map();
      this.#indexes.set(index, entries);
      for (const object of this.#objects.values()) reindex(index, entries, object, undefined);
    }
    return [...(entries.get(value) ?? [])];
  }

  /** The listener first hears of every object that is already here. */
  subscribe(listener: Listener<T>): void {
    this.#listeners.push(listener);
    for (const object of this.#objects.values()) listener(object, undefined);
  }

  protected put(object: T): void {
    this.#notify([this.#swap(keyOf(object.metadata), object)]);
  }

  protected remove(key: string): void {
    this.#notify([this.#swap(key, undefined)]);
  }

  /** Swaps in a whole list before any listener runs, so that none sees half of it. */
  protected replace(objects: readonly T[]): void {
    const next = new Map(objects.map((object) => [keyOf(object.metadata), object]));
    const keys = new Set([...this.#objects.keys(), ...next.keys()]);
    this.#notify([...keys].map((key) => this.#swap(key, next.get(key))));
  }

  #swap(key: string, after: T | undefined): Parameters<Listener<T>> {
    const before = this.#objects.get(key);
    if (after) {
      // Nothing here reads the field managers, which can be half of an object.
      Reflect.deleteProperty(after.metadata, 'managedFields');
      this.#objects.set(key, after);
    } else {
      this.#objects.delete(key);
    }
    for (const [index, entries] of this.#indexes) reindex(index, entries, after, before);
    return [after, before];
  }

  #notify(changes: readonly Parameters<Listener<T>>[]): void {
    for (const [after, before] of changes) {
      if (after?.metadata.resourceVersion === before?.metadata.resourceVersion) continue;
      for (const listener of this.#listeners) listener(after, before);
    }
  }
}

function reindex<T>(index: Index<T>, entries: Map<string, Set<T>>, after: T | undefined, before: T | undefined): void {
  if (before) {
    for (const value of index(before)) {
      if (!value) continue;
      entries.get(value)?.delete(before);
      if (entries.get(value)?.size === 0) entries.delete(value);
    }
  }
  if (after) {
    for (const value of index(after)) {
      if (value) entries.set(value, (entries.get(value) ?? new Set<T>()).add(after));
    }
  }
}
