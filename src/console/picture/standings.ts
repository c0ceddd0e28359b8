import { findRoots } from '../../health/cause-graph.ts';
import type { Finding } from '../../health/finding.ts';
import { anchorOf } from './anchor.ts';
import type { Row, Tone } from './picture.ts';

export type Standing = Omit<Row, 'name'>;

const WORST_FIRST: readonly Tone[] = ['bad', 'waiting', 'idle', 'good'];
const names = new Intl.Collator('en', { numeric: true });

export function worstFirst<T extends Row>(rows: readonly T[]): T[] {
  const rank = ({ tone }: Row): number => WORST_FIRST.indexOf(tone);
  return rows.toSorted((a, b) => rank(a) - rank(b) || names.compare(a.name, b.name));
}

/** What the judge made of each object: whether to wait or to act, and under which cause it stands. */
export class Standings {
  readonly #byObject = new Map<string, Standing>();

  constructor(findings: readonly Finding[]) {
    for (const root of findRoots(findings.filter(({ urgency }) => urgency !== 'note'))) {
      const cause = { anchor: anchorOf(root.finding), code: root.finding.code };
      for (const finding of [root.finding, ...root.symptoms]) {
        const urgent = finding === root.finding ? root.urgent : finding.urgency === 'act';
        for (const { kind, name } of finding.objects) {
          if (this.of(kind, name)?.tone === 'bad') continue;
          this.#byObject.set(`${kind} ${name}`, { tone: urgent ? 'bad' : 'waiting', cause });
        }
      }
    }
  }

  /** For an object whose own status has a tone. What calls itself broken is never shown as only slow. */
  beside(own: Tone, kind: string, name: string | undefined): Standing {
    const { tone = own, cause } = this.of(kind, name) ?? {};
    return { tone: own === 'bad' ? own : tone, cause };
  }

  of(kind: string, name: string | undefined): Standing | undefined {
    return this.#byObject.get(`${kind} ${name}`);
  }
}
