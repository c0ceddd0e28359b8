// `oc describe`, `oc adm upgrade`, and pieces of YAML or JSON that are too broken to parse: all are keys and values.
import type { ConditionFact, Conditions, Sourced } from '../../health/snapshot.ts';
import { momentOf } from '../objects/fields.ts';
import { Identity } from './identity.ts';
import { type Line, origin } from './lines.ts';
import type { Page, Reader } from './reader.ts';
import { addDescribed, guessSubject } from './subjects.ts';

const FIELD = /^(- )?[{,]? ?"?([A-Za-z][\w./ -]{0,60}?)"? ?(?::|(?<=openshift\.io\/\w+)=)(?: (.*)|(["[{].*)|$)/;
const NODE_CONDITION =
  /^(Ready|\w+Pressure|OutOfDisk|NetworkUnavailable) (True|False|Unknown) (?:\w{3}, .{20,30} ){0,2}([A-Z]\w+)(?: (.*)|$)/;
/** `Failing=True`, as `oc adm upgrade` heads a condition. */
const HEADING = /^(Upgradeable|ReleaseAccepted|Failing|Invalid)=(True|False|Unknown):?$/;

/** A condition on one line, as `jq` and templates print it: perhaps a time, then type, status, reason and message. */
const PRINTED_CONDITION =
  /^(?:(\d{4}-\S+Z) )?(?:([a-z][a-z-]+):? )?(Available|Progressing|\w*Degraded|Failing|Upgradeable|ReleaseAccepted|RetrievedUpdates|Updat(?:ed|ing))(?:=|:? )(True|False|Unknown)\b(?: \(?([A-Z][\w:]*?\w|-)\)?(?=:? |:?$))? ?:? ?(.*)/;

const CONDITION_KEYS = new Set(['type', 'status', 'reason', 'message', 'lasttransitiontime']);
/** Keys that end a message which runs over several lines. Any other word before a colon is part of the message. */
const AFTER_MESSAGE =
  /^(type|status|reason|message|last\w+time|lastupdated|observedgeneration|severity|errorreason|errortype|phase|extension|relatedobjects|versions|events|upstream|channel|warning|name|kind|apiversion|\S+\.io\/[\w-]+)$/;
/** Most other values are one word. In a flattened paste, the keys that follow cling to it. */
const PROSE_KEY = /message$|\/reason$|^acceptedrisks$/;
const LONGEST_MESSAGE = 40;

function unquote(value: string): string {
  return value
    .replace(/^(?:[|>][+-]?$|["'])|["'],?$|(?<!\\)",? ?[}\]].*$|,$/g, '')
    .replace(/\\+"/g, '"')
    .replaceAll('\\n', '\n');
}

export class DescriptionReader implements Reader {
  readonly #page: Page;
  #fields = new Map<string, Sourced & { value: string }>();
  #conditions: Record<string, ConditionFact> = {};
  #condition = new Map<string, Sourced & { value: string }>();
  /** The message that the next line may continue. */
  #open: { entry: { value: string }; lines: number } | undefined;
  readonly #identity: Identity;

  constructor(page: Page) {
    this.#page = page;
    this.#identity = new Identity(page, () => this.end());
  }

  end(): void {
    this.#closeCondition();
    const { command, store, subject, rows } = this.#page;
    const asked = command && /^(get|describe)$/.test(command.verb) ? command : undefined;
    const conditions: Conditions = this.#conditions;
    const kind = subject?.kind ?? asked?.kind;
    const known = { kind, name: subject?.name ?? asked?.name, namespace: subject?.namespace ?? asked?.namespace };
    addDescribed(guessSubject(known, conditions, this.#fields, rows), conditions, this.#fields, store);
    this.#open = undefined;
    this.#page.inMessage = false;
    this.#fields = new Map();
    this.#conditions = {};
    this.#identity.reset();
  }

  read(line: Line): boolean {
    const taken = this.#read(line);
    this.#page.inMessage = this.#open !== undefined;
    return taken;
  }

  #read(line: Line): boolean {
    if (line.level !== 'plain') {
      this.#open = undefined;
      return false;
    }
    if (this.#readOneLineCondition(line)) return true;
    const [, dash, label = '', spaced, tight] = FIELD.exec(line.text) ?? [];
    const key = label.toLowerCase().replace(/[ _]/g, '');
    if (this.#open && !AFTER_MESSAGE.test(key)) return this.#continue(line);
    this.#open = undefined;
    if (!key) return false;
    if (dash || key === 'conditions') this.#closeCondition();
    const value = spaced ?? tight ?? '';
    const phrase = PROSE_KEY.test(key) || key === 'state' || key === 'errortype';
    return this.#readField(key, unquote(phrase ? value : (value.split(' ', 1)[0] ?? '')), line);
  }

  #continue(line: Line): boolean {
    const open = this.#open;
    if (!open || line.text === '' || /^[\]}]/.test(line.text) || ++open.lines > LONGEST_MESSAGE) {
      this.#open = undefined;
      return false;
    }
    open.entry.value += `${/^(\w+: |\* )/.test(line.text) ? '\n' : ' '}${unquote(line.text)}`;
    return true;
  }

  #readOneLineCondition(line: Line): boolean {
    const [, type, status = '', reason, message] = NODE_CONDITION.exec(line.text) ?? [];
    // A kubelet that has gone silent makes every condition Unknown, so any one of them says it.
    if (type)
      this.#conditions[reason === 'NodeStatusUnknown' ? 'Ready' : type] = { ...origin(line), status, reason, message };
    const [, heading, value = ''] = HEADING.exec(line.text) ?? [];
    if (heading) {
      this.end();
      this.#page.subject = { kind: 'ClusterVersion' };
      this.#condition.set('type', { ...origin(line), value: heading }).set('status', { ...origin(line), value });
    }
    return Boolean(type ?? heading) || this.#readPrintedCondition(line);
  }

  #readPrintedCondition(line: Line): boolean {
    const [, time, name, type, status = '', reason, message] = PRINTED_CONDITION.exec(line.text) ?? [];
    if (!type || this.#open) return false;
    if (name && name !== this.#page.subject?.name) {
      this.end();
      this.#page.subject = { name, kind: this.#page.command?.kind ?? 'ClusterOperator' };
    }
    this.#conditions[type] = { ...origin(line), status, reason, message: message || undefined, since: momentOf(time) };
    return true;
  }

  #readField(key: string, value: string, line: Line): boolean {
    if (this.#identity.read(key, value, line)) return false;
    const entry = { ...origin(line), value };
    if (PROSE_KEY.test(key)) this.#open = { entry, lines: 0 };
    if (!CONDITION_KEYS.has(key) || (key === 'status' && !/^(True|False|Unknown)$/.test(value))) {
      if (key === 'status' && /^[A-Z]\w+$/.test(value)) this.#fields.set('phase', entry);
      else if (!this.#fields.get(key)?.value) this.#fields.set(key, entry);
      return this.#open !== undefined;
    }
    const strayType = key === 'lasttransitiontime' && !this.#condition.has('status');
    if (this.#condition.has(key) || strayType) this.#closeCondition();
    this.#condition.set(key, entry);
    // In alphabetical order the type comes last; in the API's own order it comes first.
    if (key === 'type' && this.#condition.size > 1) this.#closeCondition();
    return true;
  }

  #closeCondition(): void {
    const parts = this.#condition;
    this.#condition = new Map();
    const [type, status, reason, message] = ['type', 'status', 'reason', 'message'].map((key) => parts.get(key));
    // A fragment may end before its type, but an operator's message starts with it.
    const typeName = type?.value ?? /^\w*(Degraded|Available|Progressing): /.exec(message?.value.trim() ?? '')?.[1];
    if (typeName && status) {
      const quote = `${typeName}=${status.value}${reason ? ` (${reason.value})` : ''}${message ? `: ${message.value}` : ''}`;
      const since = momentOf(parts.get('lasttransitiontime')?.value);
      this.#conditions[typeName] = {
        source: (message ?? status).source,
        quote,
        status: status.value,
        reason: reason?.value,
        message: message?.value.trim(),
        since,
      };
      return;
    }
    if (reason && !this.#fields.has('reason')) this.#fields.set('reason', reason);
    if (message) {
      const level =
        /Degraded: |[Ff]ailed|[Ee]rror|[Uu]nable to|timed out/.test(message.value) &&
        !/retrieve available updates/.test(message.value)
          ? 'error'
          : 'plain';
      const { kind, name } = this.#page.subject ?? {};
      this.#page.store.note({
        source: message.source,
        text: message.value,
        level,
        about: kind && name ? { kind, name } : undefined,
      });
    }
  }
}
