// The rows of `oc get` tables. Each is known by its shape and not by its columns' positions, since pastes lose their
// headers to grep, and their spacing and line breaks to bug trackers.
import { NODE_USER_PREFIX } from '../../api/names.ts';
import type { ConditionFact, Conditions, CsrFact, Fact, Moment, Role } from '../../health/snapshot.ts';
import { parseDuration } from '../../system/duration.ts';
import type { FactStore } from '../fact-store.ts';
import { csrUse } from '../objects/machine-facts.ts';

export interface Row {
  readonly fact: Fact;
  /** The named groups of the shape. */
  readonly cells: Readonly<Partial<Record<string, string>>>;
  /** What follows the shape, up to the next row. */
  readonly tail: string;
  /** Empty if the row has none above it. */
  readonly header: string;
}

export interface Table {
  readonly kind: string;
  readonly header: RegExp;
  /** What follows the name, in a row that needs no header to be recognised. */
  readonly shape?: string;
  /** What follows the name, in a row that is recognised only under its header. */
  readonly headed?: string;
  readonly endsInMessage?: true;
  readonly add: (row: Row, store: FactStore) => void;
}

const DURATION = String.raw`(?:(?:\d{1,5}[smhdy]){1,3}|<invalid>|<unknown>)`;
const AGE = `(?<age>${DURATION})`;
const STATUS = '(?:True|False|Unknown)';
const VERSION = String.raw`(?: (?<version>v?\d+\.[\dx]+\S{0,100}|unknown|<\S{1,30}>))?`;
const COUNTS = String.raw`(?<counts>(?: \d{1,5}(?= |$)){1,5})`;

export function ageOf(text: string | undefined): Moment | undefined {
  const ago = parseDuration(text ?? '');
  return ago === undefined ? undefined : { ago };
}

export function roleOf(text: string): Role {
  return /master|control-?plane|(^|[-.])(cp|control|ctl)[-\d]/i.test(text) ? 'master' : 'worker';
}

function numbers(text = ''): number[] {
  return text.trim().split(' ').filter(Boolean).map(Number);
}

function conditionsIn({ fact, cells }: Row, types: readonly string[]): Record<string, ConditionFact> {
  const statuses = cells.statuses?.trim().split(' ') ?? [];
  const { source, quote } = fact;
  return Object.fromEntries(
    types.flatMap((type, index) => (statuses[index] ? [[type, { status: statuses[index], source, quote }]] : [])),
  );
}

function annotate(conditions: Conditions, type: string, extra: Partial<ConditionFact>): Conditions {
  const condition = conditions[type];
  return condition ? { ...conditions, [type]: { ...condition, ...extra } } : conditions;
}

const NODE_STATUS = String.raw`(?<status>(?:(?:Not)?Ready|Unknown)(?:, ?[A-Za-z]+){0,2})`;
const ROLES = String.raw`(?<roles><none>|[a-z,-]{0,60}(?:master|worker|control-plane|infra|compute)[a-z,-]{0,60}|[a-z,-]{1,60}(?= ${DURATION} v))`;

const nodes: Table = {
  kind: 'Node',
  header: /^NAME (LABELS )?STATUS( ROLES| AGE|$)(?!.*CAPACITY)/,
  shape: ` ${NODE_STATUS}(?= ${DURATION}| \\S+ ${DURATION} v\\d| <none>| [a-z,-]{0,60}(?:master|worker|control-plane|infra|compute))(?: ${ROLES})?(?: ${AGE})?(?: (?<version>v\\d\\S*))?`,
  headed: `(?: \\S+=\\S+)? ${NODE_STATUS}(?: ${AGE})?`,
  add: ({ fact, cells: { status = '', roles, version } }, store) =>
    store.add('nodes', {
      ...fact,
      role: roleOf(roles && roles !== '<none>' ? roles : fact.name),
      runsWorkloads: roles ? !/^((master|control-plane),?)+$/.test(roles) : undefined,
      version,
      cordoned: status.includes('SchedulingDisabled'),
      conditions: { Ready: { status: status.startsWith('Ready') ? 'True' : 'False' } },
    }),
};

const pools: Table = {
  kind: 'MachineConfigPool',
  header: /^NAME (CONFIG )?UPDATED UPDATING/,
  shape: `(?: rendered-\\S+|(?=(?: ${STATUS}){3} \\d+ \\d))(?<statuses>(?: ${STATUS}){2,3})${COUNTS}?`,
  headed: `(?: \\S+)?(?<statuses>(?: ${STATUS}){2,3})${COUNTS}?`,
  add: (row, store) => {
    const [machines, ready, updated, degraded] = numbers(row.cells.counts);
    const conditions = conditionsIn(row, ['Updated', 'Updating', 'Degraded']);
    store.add('pools', { ...row.fact, conditions, machines, ready, updated, degraded });
  },
};

const versions: Table = {
  kind: 'ClusterVersion',
  endsInMessage: true,
  header: /^NAME VERSION AVAILABLE PROGRESSING SINCE/,
  shape: `(?<=version)${VERSION}(?<statuses>(?: ${STATUS}){2}) (?<since>${DURATION})`,
  add: (row, store) => {
    const extra = { since: ageOf(row.cells.since), message: row.tail || undefined };
    const conditions = annotate(conditionsIn(row, ['Available', 'Progressing']), 'Progressing', extra);
    store.add('versions', { ...row.fact, name: 'version', conditions });
  },
};

const operators: Table = {
  kind: 'ClusterOperator',
  endsInMessage: true,
  header: /^NAME (VERSION )?AVAILABLE PROGRESSING (DEGRADED|FAILING)/,
  shape: `${VERSION}(?<statuses>(?: ${STATUS}){3})(?: (?<since>${DURATION}))?`,
  // An operator that has never reported is a name alone.
  headed: `(?:${VERSION}(?<statuses>(?: ${STATUS}){1,2})(?: (?<since>${DURATION}))?|(?<=^[a-z][a-z-]{2,45})$)`,
  add: (row, store) => {
    const shown = conditionsIn(row, ['Available', 'Progressing', 'Degraded']);
    // The MESSAGE column belongs to the worst condition, and SINCE to Available.
    const worst =
      shown.Available?.status !== 'True' ? 'Available' : shown.Degraded?.status === 'True' ? 'Degraded' : 'Progressing';
    const dated = annotate({ Available: { status: 'Unknown' }, ...shown }, 'Available', {
      since: ageOf(row.cells.since),
    });
    const conditions = annotate(dated, worst, { message: row.tail || undefined });
    const unversioned = row.header && !row.header.includes('VERSION') ? undefined : '';
    store.add('operators', { ...row.fact, version: row.cells.version ?? unversioned, conditions });
  },
};

const PHASE = '(?<phase>Provisioning|Provisioned|Running|Deleting|Failed)';

const machines: Table = {
  kind: 'Machine',
  header: /^NAME (PHASE|INSTANCE|STATE TYPE)/,
  shape: `(?<=-\\w{1,20}) ${PHASE}(?: (?!\\d+ )\\S+){0,4}? ${AGE}`,
  headed: `(?<=-\\w{1,20})(?: ${PHASE}(?:(?: \\S+){0,4}? ${AGE})?|(?<=^\\S*(?: \\S+)?-\\w+)(?<cloud>(?: \\S+){0,5}?) (?<bare>${DURATION}))`,
  add: ({ fact, cells, tail, header }, store) => {
    const wide = tail.split(' ').slice(0, 3);
    const states = [...(cells.cloud?.split(' ') ?? []), ...wide];
    const instanceState = states.find((word) =>
      /^(running|stopped|error|pending|terminated|active|shutoff|powered(on|off))$/i.test(word),
    );
    const linked = header.includes(' NODE') && /Running|Deleting/.test(cells.phase ?? '') && !wide[0]?.includes('://');
    // Before there were phases, the instance's state was all that a table showed.
    const phase = cells.phase ?? (instanceState && !header.includes('PHASE') ? undefined : '');
    const node = linked && wide[0] !== instanceState ? wide[0] || undefined : undefined;
    store.add('machines', {
      ...fact,
      created: fact.created ?? ageOf(cells.bare),
      role: roleOf(fact.name.replace(/.*(?=worker)/, '')),
      phase,
      node,
      instanceState,
      instanceType: / (simulated) /.exec(fact.quote ?? '')?.[1],
      conditions: {},
    });
  },
};

const machineSets: Table = {
  kind: 'MachineSet',
  header: /^NAME DESIRED CURRENT READY AVAILABLE AGE/,
  headed: `${COUNTS} ${AGE}`,
  add: ({ fact, cells }, store) => {
    const [desired, current = 0, ready = 0] = numbers(cells.counts);
    store.add('machineSets', { ...fact, desired, current, ready });
  },
};

const HOST_STATE =
  '(?<state>externally provisioned|(?:registration|provisioning|power management) error|match profile|powering off before delete|(?:de)?provisioning|provisioned|registering|inspecting|preparing|available|ready|deleting|unmanaged|discovered)';
const HOST_STATUS = '(?<status>OK|error|discovered|delayed|detached|servicing)';

const hosts: Table = {
  kind: 'BareMetalHost',
  header: /^NAME (STATUS )?(PROVISIONING.STATUS|STATE) CONSUMER/,
  shape: `(?: ${HOST_STATUS})? ${HOST_STATE}(?<middle>(?: \\S+){0,3}?) (?:true|false)`,
  headed: `(?: ${HOST_STATUS})?(?: ${HOST_STATE})?(?<middle>(?: \\S+){0,3}?) (?:true|false)`,
  add: ({ fact, cells: { status, state = '', middle = '' }, tail }, store) => {
    const [, text = '', age] = new RegExp(`^(.*?)(?:(?:^| )(${DURATION})(?: .*)?)?$`).exec(tail.slice(0, 600)) ?? [];
    const failed = status === 'error' || state.endsWith('error');
    const error = failed ? text || state || 'error' : /error|fail|time/i.test(text) ? text : undefined;
    const consumer = middle.split(' ').find((word) => /^[\w.]+-[\w.-]+$/.test(word));
    store.add('hosts', { ...fact, created: ageOf(age), state, consumer, error });
  },
};

function csrState(condition: string): CsrFact['state'] {
  if (/Denied|Failed/.test(condition)) return 'denied';
  if (condition === 'Pending') return 'pending';
  return condition.includes('Issued') ? 'issued' : 'approved';
}

const csrs: Table = {
  kind: 'CertificateSigningRequest',
  header: /^NAME AGE (SIGNERNAME )?REQUESTOR/,
  shape: ` ${AGE}(?: (?<signer>\\S+/\\S+))? (?<requestor>\\S+)(?: <none>| ${DURATION})? (?<condition>Pending|(?:Approved|Denied)[,A-Za-z]*)`,
  add: ({ fact, cells: { signer, requestor = '', condition = '' } }, store) =>
    store.add('csrs', {
      ...fact,
      use: csrUse(signer, requestor),
      state: csrState(condition),
      node: requestor.startsWith(NODE_USER_PREFIX) ? requestor.slice(NODE_USER_PREFIX.length) : undefined,
    }),
};

const pods: Table = {
  kind: 'Pod',
  header: /^NAME READY (STATUS|REASON) RESTARTS/,
  shape: ` (?<up>\\d+)/(?<all>\\d+) (?<status>[A-Z][\\w:/]+) (?<restarts>\\d+)(?: \\((?<restarted>\\S+) ago\\))?(?: ${AGE})?(?: (?:[\\d.]{7,15}|<none>) (?<node>[\\w.-]+))?`,
  add: ({ fact, cells: { up, all, status, restarts, restarted, node } }, store) =>
    store.add('pods', {
      ...fact,
      status,
      ready: up === all,
      restarts: Number(restarts),
      restarted: ageOf(restarted),
      node,
    }),
};

const budgets: Table = {
  kind: 'PodDisruptionBudget',
  header: /^NAME MIN.AVAILABLE/,
  headed: `(?: (?:N/A|\\d+%?)){2} (?<allowed>\\d+) ${AGE}`,
  add: ({ fact, cells }, store) => store.add('budgets', { ...fact, allowed: Number(cells.allowed) }),
};

function workloads(kind: string, header: RegExp, available: number): Table {
  return {
    kind,
    header,
    headed: `(?: \\d+/(?<desired>\\d+))?${COUNTS}`,
    add: ({ fact, cells, tail }, store) => {
      const counts = numbers(cells.counts);
      const created = ageOf(tail.split(' ').find(ageOf));
      store.add('workloads', {
        ...fact,
        created,
        kind,
        desired: Number(cells.desired ?? counts[0]),
        available: counts[available] ?? 0,
      });
    },
  };
}

/** Where two shapes fit a row, the earlier table has it. */
export const TABLES: readonly Table[] = [
  pods,
  pools,
  operators,
  versions,
  nodes,
  csrs,
  hosts,
  machines,
  machineSets,
  budgets,
  workloads('Deployment', /^NAME READY UP-TO-DATE AVAILABLE/, 1),
  workloads('Deployment', /^NAME DESIRED CURRENT UP-TO-DATE AVAILABLE/, 3),
  workloads('DaemonSet', /^NAME DESIRED CURRENT READY UP-TO-DATE/, 2),
  workloads('ControlPlaneMachineSet', /^NAME DESIRED CURRENT READY UPDATED/, 2),
];
