// Sentences in which OpenShift's own tools report a condition.
import type { ConditionFact } from '../../health/snapshot.ts';
import type { FactStore } from '../fact-store.ts';
import { type Line, origin } from './lines.ts';
import { complains } from './log-level.ts';
import type { Page, Reader } from './reader.ts';
import { operatorSpeaking } from './subjects.ts';

const NAMES = '[a-z][a-z0-9-]{1,60}(?:, [a-z][a-z0-9-]{1,60}){0,40}';

export const OPERATOR_CONDITION =
  /Cluster operator ([a-z0-9-]+) (\w+) is (True|False|Unknown) with ?(\S*?)(?:: (.*)|:?$)/;
const OPERATOR_STATE = new RegExp(
  `[Cc]luster [Oo]perators? (${NAMES}) (?:is|are|has|have)(?: been)? (not (?:been )?available|unavailable|degraded|reporting a failure|still updating|not yet (?:reported success|successfully rolled out))(?::? (.*))?`,
  'g',
);
const OVERDUE = new RegExp(`wait has exceeded \\d+ minutes for these operators: (${NAMES})`);
const STILL_UPDATING = new RegExp(
  `(?:operators are still updating:|waiting on|operators were not stable: \\[) ?(${NAMES})`,
);
const NOT_UPGRADEABLE =
  /Cluster operator ([a-z0-9-]+) (?:cannot|should not) be upgraded between minor (?:or major )?versions:? ?(.*)/;
/** One line of an operator's message, which names the controller that it comes from. */
const CONTROLLER_LINE = /(?:^|[ "])[A-Z]\w{1,80}?(Degraded|Available|Progressing): /;

const VERSION_STATE =
  /(?:^|: | (?=Unable|Error))((Cluster version is|Working towards|Unable to apply|Error while reconciling) \S*\d+\.\d+.*)/;
const POOL_NODE = /Node ([\w.-]+) is reporting: \\*"(.*?)(?:\\*", (?=Node )|$)/g;
const ETCD_HEALTH = /(https?:\/\/\S+?)(?: is (healthy|unhealthy)| (true|false) [\d.]+[mµ]?s|","health":(true|false))/g;
const UNREACHABLE =
  /^(?:Unable to connect to the server: |The connection to the server \S+ was refused|error: You must be logged in to the server)/;

function addOperator(store: FactStore, line: Line, name: string, type: string, condition: ConditionFact): void {
  store.add('operators', { ...origin(line), name, conditions: { [type]: { ...origin(line), ...condition } } });
}

/** Reads the operators that a message of the version operator names. */
export function readBlamedOperators(text: string, line: Line, store: FactStore): boolean {
  const matches = [...text.matchAll(OPERATOR_STATE)];
  for (const [, names = '', state = '', rest] of matches) {
    const message = rest && /^[(A-Z]|^for \d|failure/.test(`${rest} ${state}`) ? rest : undefined;
    for (const name of names.split(', ')) {
      if (/available/.test(state)) addOperator(store, line, name, 'Available', { status: 'False', message });
      else if (/degraded|failure/.test(state)) addOperator(store, line, name, 'Degraded', { status: 'True', message });
      else addOperator(store, line, name, 'Progressing', { status: 'True' });
    }
  }
  // The version operator sets that limit only for an operator that is degraded.
  for (const name of OVERDUE.exec(text)?.[1]?.split(', ') ?? [])
    addOperator(store, line, name, 'Degraded', { status: 'True' });
  return matches.length > 0;
}

/** The operators that an install was still waiting for when it gave up. */
export function readUnfinishedOperators(line: Line, store: FactStore): void {
  for (const name of STILL_UPDATING.exec(line.text)?.[1]?.split(', ') ?? []) {
    store.add('operators', {
      ...origin(line),
      name,
      version: '',
      conditions: { Progressing: { ...origin(line), status: 'True' } },
    });
  }
}

export class StatementReader implements Reader {
  readonly #page: Page;
  /** The condition whose message the next lines may continue. */
  #open: { line: Line; name: string; type: string; condition: ConditionFact; lines: number } | undefined;
  /** People put the operator's name on a line above its message. */
  #heading: string | undefined;

  constructor(page: Page) {
    this.#page = page;
  }

  end(): void {
    const open = this.#open;
    if (open) addOperator(this.#page.store, open.line, open.name, open.type, open.condition);
    this.#open = undefined;
  }

  read(line: Line): boolean {
    if (this.#readCondition(line)) return true;
    this.end();
    const { text } = line;
    const { store } = this.#page;
    const [, blocker, why] = NOT_UPGRADEABLE.exec(text) ?? [];
    if (blocker)
      addOperator(store, line, blocker, 'Upgradeable', {
        status: 'False',
        reason: /^\w+(?=:)/.exec(why ?? '')?.[0],
        message: why || undefined,
      });
    for (const [, name = '', configReason] of text.matchAll(POOL_NODE)) {
      store.add('nodes', { ...origin(line), name, conditions: {}, configState: 'Degraded', configReason });
    }
    for (const [, name = '', ...words] of text.includes(':2379') ? text.matchAll(ETCD_HEALTH) : []) {
      store.add('etcdMembers', {
        ...origin(line),
        name,
        healthy: words.some((word) => word === 'healthy' || word === 'true'),
      });
    }
    if (UNREACHABLE.test(text)) store.set({ unreachable: { server: line.source, reason: text } });
    // These lines are left to the readers of descriptions and messages too, since they may be part of a longer message.
    if (!blocker) readBlamedOperators(text, line, store);
    return this.#readVersion(line);
  }

  #readCondition(line: Line): boolean {
    const [, name, type = '', status = '', reason, message] = OPERATOR_CONDITION.exec(line.text) ?? [];
    if (name) {
      this.end();
      this.#open = {
        line,
        name,
        type,
        condition: { status, reason, message: message?.replaceAll('\\n', '\n') },
        lines: 0,
      };
      return true;
    }
    const open = this.#open;
    const [, spoken] = CONTROLLER_LINE.exec(line.text) ?? [];
    // A terminal wraps a long line of a log, and only its first part has a level.
    const wrapped = open?.line.level !== 'plain' && line.level === 'plain' && line.text !== '';
    if (open && (spoken || wrapped || /^(DaemonSet|Deployment) "/.test(line.text))) {
      if (open.lines++ < 40)
        open.condition = { ...open.condition, message: `${open.condition.message ?? ''}\n${line.text}` };
      return true;
    }
    // On its own, such a line says nothing of the condition's status unless it complains.
    const alone = line.level !== 'info' && !this.#page.inMessage && !/^\W*message|changed from/i.test(line.text);
    const speaker =
      spoken && alone && complains(line.text) ? (operatorSpeaking(line.text) ?? this.#heading) : undefined;
    if (line.text) this.#heading = /^([a-z][a-z-]{2,45}):?$/.exec(line.text)?.[1];
    if (!spoken || !speaker) return false;
    const condition = { status: spoken === 'Available' ? 'False' : 'True', message: line.text };
    this.#open = { line, name: speaker, type: spoken, condition, lines: 0 };
    return true;
  }

  #readVersion(line: Line): boolean {
    if (line.level === 'info' || /^"?message/i.test(line.text) || this.#page.inMessage) return false;
    const [, message, phrase] = VERSION_STATE.exec(line.text.replace('in progress. ', 'in progress: ')) ?? [];
    if (!message) return false;
    const status = phrase === 'Working towards' || phrase === 'Unable to apply' ? 'True' : 'False';
    this.#page.store.add('versions', {
      ...origin(line),
      name: 'version',
      conditions: { Progressing: { ...origin(line), status, message } },
    });
    return true;
  }
}
