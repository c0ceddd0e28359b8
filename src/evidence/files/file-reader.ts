import { groupOf, manifestOf, type Resource } from '../../api/meta.ts';
import { INSTALL_CONFIG } from '../../api/names.ts';
import { ConfigMaps } from '../../api/resources.ts';
import type { CiRecord } from '../ci/ci-record.ts';
import { intervalOfJson } from '../ci/read-interval.ts';
import type { GatherRecord } from '../gather/record.ts';
import type { EvidenceKind } from '../kinds.ts';
import type { EvidenceSink } from '../sink.ts';
import { sayListed } from '../wanted.ts';
import type { ByteReader } from './archives/byte-reader.ts';
import { Prose } from './dumps/prose.ts';
import { type DumpListener, readDump } from './dumps/read-dump.ts';
import { restoreCsr } from './insights.ts';
import { type Role, roleOf, wantsFile, wantsFolder } from './layout.ts';
import { inMib, Limits, MIB } from './limits.ts';
import { Listings } from './listings.ts';
import { timesIn } from './timestamp.ts';
import type { Place, Visitor } from './walk.ts';

const JUNIT = /^\s*(?:<[?!][^>]*>\s*)*<testsuites?[\s>/]/;

interface Loss {
  readonly place: Place;
  readonly text: string;
}

/** Feeds the sink from the files under one path. */
export class FileReader implements Visitor {
  /** Whether the sink was given anything to judge. */
  found = false;
  readonly #sink: EvidenceSink;
  readonly #kinds: readonly EvidenceKind[];
  readonly #listings = new Listings();
  readonly #roots = new Set<string>();
  readonly #losses: Loss[] = [];
  /**
   * Text that was found, and objects of other kinds than those asked for, wait for the end of the walk. It may show
   * that nobody handed them over, since they only lie in a collection.
   */
  readonly #waiting: { readonly place: Place; readonly deliver: () => void }[] = [];
  #looseLength = 0;

  constructor(sink: EvidenceSink, kinds: readonly EvidenceKind[]) {
    this.#sink = sink;
    this.#kinds = kinds;
  }

  wants(place: Place, isFolder: boolean): boolean {
    if (isFolder) return wantsFolder(place);
    // This only saves the reading of a log that `finish` would drop.
    return wantsFile(place, this.#kinds) && !(/\.(log|txt|out)$/.test(place.path) && this.#isStray(place));
  }

  lost(place: Place, reason: string, line?: number): void {
    this.#listings.lost(place.path);
    this.#losses.push({ place, text: `${place.name}${line === undefined ? '' : `:${line}`}: ${reason}` });
  }

  async file(place: Place, content: ByteReader): Promise<void> {
    const role = roleOf(place, this.#kinds);
    if (role.root !== undefined) this.#roots.add(role.root);
    if (role.is === 'objects') await this.#objects(place, content, role);
    else if (role.is === 'timestamp') for (const ms of timesIn(await smallText(content))) this.#sink.capturedAt(ms);
    else if (role.is === 'record') this.#record(await smallText(content));
    else if (role.is !== 'ignored')
      await this.#loose(place, content, role.is === 'loose' && place.within !== undefined);
  }

  finish(): void {
    for (const { place, deliver } of this.#waiting) if (!this.#isStray(place)) deliver();
    for (const kind of this.#listings.complete()) sayListed(this.#sink, kind);
  }

  get losses(): string[] {
    return this.#losses.filter(({ place }) => !this.#isStray(place)).map(({ text }) => text);
  }

  /** A file that lies in a collection but is no part of what the rules read from it. */
  #isStray(place: Place): boolean {
    return (
      roleOf(place, this.#kinds).is === 'loose' && [...this.#roots].some((root) => place.path.startsWith(`${root}/`))
    );
  }

  async #objects(place: Place, content: ByteReader, role: Extract<Role, { is: 'objects' }>): Promise<void> {
    const { kind, insights } = role;
    const { apiVersion, kind: name } = kind.resource;
    if (await content.atEnd()) throw new Error('it is empty');
    if (insights && kind.resource === ConfigMaps) {
      const data = { 'install-config': await smallText(content) };
      this.#sink.object(manifestOf(ConfigMaps, INSTALL_CONFIG, { data }), `${place.name}:1`);
      return;
    }
    let isList = false;
    let stray = false;
    const listener: DumpListener = {
      ...this.#objectListener(place),
      list: () => {
        isList = true;
        if (!stray) sayListed(this.#sink, kind);
      },
      text: (text, line) => {
        if (stray || /^(---|#.*)?$/.test(text.trim())) return;
        stray = true;
        this.lost(place, `it is no ${name}`, line);
      },
    };
    await readDump(content.rest(), listener, {
      type: { apiVersion, kind: name },
      restore: insights ? restoreCsr : undefined,
      routineToo: kind.routineToo,
    });
    if (!isList) this.#listings.saw(place.path, role);
  }

  async #loose(place: Place, content: ByteReader, wait: boolean): Promise<void> {
    if (isBinary(await content.peek(1024))) {
      if (!wait) throw new Error('it is neither UTF-8 text nor a tar, gzip, xz or zip archive');
      return;
    }
    const { ci } = this.#sink;
    if (ci && JUNIT.test((await content.peek(4096)).toString('utf8', 0, 4096))) return this.#junit(place, content, ci);
    if (wait && place.path.endsWith('.xml')) return;
    const prose = new Prose();
    try {
      const listener: DumpListener = {
        ...this.#objectListener(place),
        list: (types) => {
          for (const kind of kindsAmong(types, this.#kinds)) sayListed(this.#sink, kind);
        },
        untyped: (item, line) => {
          const interval = ci && intervalOfJson(item);
          if (interval) ci.item(interval, `${place.name}:${line}`);
          this.found ||= interval !== undefined;
          return interval !== undefined;
        },
        text: (text, line) => prose.add(text, line),
      };
      await readDump(content.rest(), listener, { routineToo: this.#kinds.some((kind) => kind.routineToo) });
    } finally {
      if (wait) this.#keep(prose.text, place);
      else this.#text(prose.text, place);
    }
  }

  async #junit(place: Place, content: ByteReader, ci: CiRecord): Promise<void> {
    const { readTests } = await import('../ci/read-tests.ts');
    const isWhole = readTests(await smallText(content, Limits.textBytes), place.name, ci, this.#sink);
    this.found = true;
    if (!isWhole) this.lost(place, 'it is cut short');
  }

  #objectListener(place: Place): Pick<DumpListener, 'object' | 'lost'> {
    return {
      object: (object, line) => {
        const deliver = (): void => {
          this.found = true;
          this.#sink.object(object, `${place.name}:${line}`);
        };
        if (place.within === undefined || this.#kinds.some(({ resource }) => resource.kind === object.kind)) deliver();
        else this.#waiting.push({ place, deliver });
      },
      lost: (reason, line) => this.lost(place, reason, line),
    };
  }

  #keep(text: string, place: Place): void {
    if (this.#isStray(place)) return;
    this.#looseLength += text.length;
    if (this.#looseLength <= Limits.textBytes) this.#waiting.push({ place, deliver: () => this.#text(text, place) });
    else this.lost(place, `with the files before it, its text is over the limit of ${inMib(Limits.textBytes)}`);
  }

  #text(text: string, { name }: Place): void {
    if (text.trim() === '') return;
    this.found = true;
    this.#sink.text(text, name);
  }

  #record(text: string): void {
    let record: GatherRecord;
    try {
      record = JSON.parse(text) as GatherRecord;
    } catch {
      throw new Error('it is not valid JSON');
    }
    this.found = true;
    for (const what of record.unchecked) this.#sink.unchecked(String(what));
    if (record.unreachable)
      this.#sink.unreachable(String(record.unreachable.server), String(record.unreachable.reason));
  }
}

/** A loose list says nothing of an object that is asked for by name, since it may be of another namespace. */
function kindsAmong(
  types: readonly Pick<Resource, 'apiVersion' | 'kind'>[],
  kinds: readonly EvidenceKind[],
): EvidenceKind[] {
  return kinds.filter(
    ({ resource, fieldSelector }) =>
      !fieldSelector &&
      types.some(
        ({ apiVersion, kind }) => kind === resource.kind && groupOf(apiVersion) === groupOf(resource.apiVersion),
      ),
  );
}

/** A log may hold a few zero bytes where its machine lost power, but not at its very start. */
function isBinary(head: Buffer): boolean {
  return head.subarray(0, 64).includes(0);
}

async function smallText(content: ByteReader, limit = MIB): Promise<string> {
  const chunks: Buffer[] = [];
  for await (const chunk of content.rest()) {
    if (content.position > limit) throw new Error(`it is over the limit of ${inMib(limit)}`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
