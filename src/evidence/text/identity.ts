import type { Line } from './lines.ts';
import type { Page } from './reader.ts';

/** After these keys, a name belongs to an owner or a related object. */
const REFERENCE = /^(group|kind|controller|noderef|versions|resource)$/;

/** Follows which object a description is about. Objects name others too, but their own name and kind come first. */
export class Identity {
  readonly #page: Page;
  /** Finishes the object so far, because another begins. */
  readonly #finish: () => void;
  #previousKey = '';
  /** A `Name:` starts a description if a namespace, roles or labels follow it. */
  #possibleName: string | undefined;
  #metadataIndent: number | undefined;

  constructor(page: Page, finish: () => void) {
    this.#page = page;
    this.#finish = finish;
  }

  reset(): void {
    this.#page.subject = undefined;
    this.#metadataIndent = undefined;
  }

  /** Gives true if the field is the object's own name, namespace or kind. */
  read(key: string, value: string, line: Line): boolean {
    this.#noticeNextObject(key, line);
    const part = this.#partOf(key, value, line);
    const isHeading = key === 'name' && line.text.startsWith('N') && !REFERENCE.test(this.#previousKey);
    this.#possibleName = isHeading && line.indent < 2 ? value : undefined;
    this.#previousKey = key;
    if (key === 'metadata') this.#metadataIndent ??= line.indent;
    if (part) this.#page.subject = { [part]: value, ...this.#page.subject };
    return part !== undefined;
  }

  #noticeNextObject(key: string, { indent, text }: Line): void {
    const name = /^(namespace|roles?|labels)$/.test(key) ? this.#possibleName : undefined;
    if (name !== undefined && name !== this.#page.subject?.name) {
      this.#finish();
      this.#page.subject = { name };
    }
    const kindInData = key === 'kind' && this.#previousKey === 'apiversion' && !text.startsWith('K');
    if (kindInData && indent <= (this.#metadataIndent ?? -1)) this.#finish();
  }

  #partOf(key: string, value: string, { indent, text }: Line): 'kind' | 'name' | 'namespace' | undefined {
    const { subject } = this.#page;
    if (key === 'kind') return this.#previousKey === 'apiversion' && !value.endsWith('List') ? key : undefined;
    if (key === 'namespace') return /^[a-z]/.test(value) && subject?.name ? key : undefined;
    if (key !== 'name' || REFERENCE.test(this.#previousKey)) return undefined;
    const depth = indent - (this.#metadataIndent ?? indent);
    const inMetadata = depth > 0 && depth <= 4 && !text.startsWith('-');
    return inMetadata || (text.startsWith('N') && !subject) ? key : undefined;
  }
}
