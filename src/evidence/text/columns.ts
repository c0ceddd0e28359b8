// Tables with columns of somebody's own choice. A row is a short description, with the header for its keys.
import type { ConditionFact, Sourced } from '../../health/snapshot.ts';
import { type Line, origin } from './lines.ts';
import type { Page } from './reader.ts';
import { addDescribed, CONFIG, guessSubject } from './subjects.ts';

const CONDITIONS = ['Available', 'Degraded', 'Progressing', 'Upgradeable', 'Ready', 'Updated', 'Updating'];

/** The field that a cell stands for, by its column's name and its value. */
const FIELDS: readonly (readonly [RegExp, string])[] = [
  [/STATE\S* (Done|Working|Degraded|Unreconcilable)$/, `${CONFIG}state`],
  [/^CURRENT\S* rendered-/, `${CONFIG}currentconfig`],
  [/^DESIRED\S* rendered-/, `${CONFIG}desiredconfig`],
  [/^(PHASE|STATUS) [A-Z][a-z]/, 'phase'],
  [/STATE [a-z]/, 'state'],
  [/^ERROR/, 'errormessage'],
  [/^REASON/, `${CONFIG}reason`],
  [/^PAUSED/, 'paused'],
  [/^UNSCHEDULABLE/, 'unschedulable'],
  [/^(ROLES?|KUBELET\S*) /, 'roles'],
];

const KNOWN_KINDS = /^(Cluster(Operator|Version)|Node|Machine(ConfigPool)?|BareMetalHost|Pod)$/;

/** Gives true if the row is of a kind that the rules know, and says something of its state. */
export function readColumns(header: string, line: Line, { command, store, rows }: Page): boolean {
  const columns = header.split(' ');
  const words = line.text.split(' ');
  const cells = new Map(
    columns.map((column, at) => [column, at < columns.length - 1 ? words[at] : words.slice(at).join(' ')]),
  );
  const conditions: Record<string, ConditionFact> = {};
  const fields = new Map<string, Sourced & { value: string }>();
  for (const [column, value] of cells) {
    if (!value || value === '<none>') continue;
    const type = column === 'STATUS' ? 'Ready' : CONDITIONS.find((one) => one.toUpperCase() === column);
    const key = FIELDS.find(([pattern]) => pattern.test(`${column} ${value}`))?.[1];
    if (type && /^(True|False|Unknown)$/.test(value))
      conditions[type] = { ...origin(line), status: value, message: cells.get('MESSAGE') || undefined };
    else if (key) fields.set(key, { ...origin(line), value });
  }
  const named = { kind: command?.verb === 'get' ? command.kind : undefined, name: cells.get('NAME') };
  const isNodeConfig = fields.has(`${CONFIG}desiredconfig`);
  const subject = guessSubject(isNodeConfig ? { ...named, kind: 'Node' } : named, conditions, fields, rows);
  const saysState =
    Object.keys(conditions).length > 0 ||
    ['phase', 'state', 'errormessage', `${CONFIG}state`].some((key) => fields.has(key));
  if (!saysState || !KNOWN_KINDS.test(subject.kind ?? '')) return false;
  addDescribed(subject, conditions, fields, store);
  return true;
}
