import { keyOf } from '../api/meta.ts';
import type { ConditionFact, Conditions, Fact, Facts, Message, Settings, Snapshot } from '../health/snapshot.ts';
import { CiRecord } from './ci/ci-record.ts';

type Stored = Fact & { conditions?: Conditions };

function overlay<T extends object>(earlier: T, later: T): T {
  return { ...earlier, ...Object.fromEntries(Object.entries(later).filter(([, value]) => value !== undefined)) };
}

/** A table row that repeats a condition's status must not erase the message that a log gave for it. */
function overlayConditions(earlier: Conditions = {}, later: Conditions = {}): Conditions {
  const merged = { ...earlier };
  for (const [type, condition] of Object.entries(later) as [string, ConditionFact][]) {
    const before = earlier[type];
    if (before?.status !== condition.status) merged[type] = condition;
    else merged[type] = condition.message ? overlay(before, condition) : overlay(condition, before);
  }
  return merged;
}

/** Collects facts from any number of inputs into one snapshot. */
export class FactStore {
  readonly #facts = new Map<keyof Facts, Map<string, Stored>>();
  #settings: Settings = {};
  readonly #messages = new Map<string, Message>();
  readonly ci = new CiRecord();
  readonly listed = new Set<string>();
  readonly unchecked = new Set<string>();

  add<K extends keyof Facts>(kind: K, fact: Facts[K]): void {
    const facts = this.#facts.get(kind) ?? new Map<string, Stored>();
    this.#facts.set(kind, facts);
    // Text shows a namespace only now and then, so it is part of the key only where names repeat across namespaces.
    const key = kind === 'leases' || kind === 'budgets' || (kind === 'pods' && fact.whole) ? keyOf(fact) : fact.name;
    const earlier = facts.get(key);
    if (!earlier || fact.whole) {
      facts.set(key, fact);
      return;
    }
    const later: Stored = fact;
    facts.set(key, { ...overlay(earlier, later), conditions: overlayConditions(earlier.conditions, later.conditions) });
  }

  /** A log repeats itself with new times and counts, so only the last of the lines that differ in those is kept. */
  note(message: Message): void {
    const words = message.text.replace(/\b\d[\d.:]*(?![\w-])/g, '');
    this.#messages.set(`${message.level} ${message.about?.name} ${words}`, message);
  }

  set(settings: Settings): void {
    this.#settings = overlay(this.#settings, settings);
  }

  get settings(): Settings {
    return this.#settings;
  }

  #all<K extends keyof Facts>(kind: K): Facts[K][] {
    return [...(this.#facts.get(kind)?.values() ?? [])] as Facts[K][];
  }

  snapshot(): Snapshot {
    return {
      ...this.#settings,
      nodes: this.#all('nodes'),
      machines: this.#all('machines'),
      machineSets: this.#all('machineSets'),
      healthChecks: this.#all('healthChecks'),
      hosts: this.#all('hosts'),
      csrs: this.#all('csrs'),
      pods: this.#all('pods'),
      workloads: this.#all('workloads'),
      operators: this.#all('operators'),
      versions: this.#all('versions'),
      pools: this.#all('pools'),
      budgets: this.#all('budgets'),
      leases: this.#all('leases'),
      etcdMembers: this.#all('etcdMembers'),
      inventory: this.#all('inventory'),
      messages: [...this.#messages.values()],
      ...this.ci.facts(),
      listed: new Set(this.listed),
      unchecked: [...this.unchecked],
    };
  }
}
