// Whose conditions and fields a description holds, and the fact that they make.
import type { Conditions, Sourced } from '../../health/snapshot.ts';
import type { FactStore } from '../fact-store.ts';
import { complaintsIn, momentOf } from '../objects/fields.ts';
import type { Page } from './reader.ts';
import { roleOf } from './rows.ts';

type Subject = NonNullable<Page['subject']>;
export type Fields = ReadonlyMap<string, Sourced & { value: string }>;

export const CONFIG = 'machineconfiguration.openshift.io/';
const UNNAMED = '(unnamed)';

/** Words that only one operator uses in its conditions. */
const OPERATOR_WORDS: readonly (readonly [RegExp, string])[] = [
  [/OAuth(Server|Route|Service)|WellKnown|IngressStateEndpoints|RouterCerts/, 'authentication'],
  [/ingress ?controller|CanaryChecks/i, 'ingress'],
  [/RouteHealth.*console|console route|SyncLoopRefresh|openshift-console/, 'console'],
  [/Etcd(Members|Endpoints|CertSigner)|ClusterMemberController|openshift-etcd|["/]etcd-/, 'etcd'],
  [/kube-apiserver-/, 'kube-apiserver'],
  [/kube-controller-manager-|GarbageCollector/, 'kube-controller-manager'],
  [/kube-scheduler-/, 'kube-scheduler'],
  [/APIServices(Available|Degraded).*\.openshift\.io|apiserver\.openshift-apiserver/, 'openshift-apiserver'],
  [/syncRequiredMachineConfigPools|machine-config-(daemon|controller)|controllerconfig/i, 'machine-config'],
  [/ImagePruner|image-?registry|storage backend not configured|NodeCADaemon/i, 'image-registry'],
  [/openshift-(sdn|ovn-kubernetes|multus|network-diagnostics)/, 'network'],
  [/rollout the stack|openshift-monitoring|Prometheus/, 'monitoring'],
  [/CSIDriver|VSphereProblemDetector|DefaultStorageClass/, 'storage'],
  [/minimum worker replica count/, 'machine-api'],
  [/credentials requests/, 'cloud-credential'],
];

export function operatorSpeaking(text: string): string | undefined {
  return OPERATOR_WORDS.find(([pattern]) => pattern.test(text))?.[1];
}

function guessKind(conditions: Conditions, fields: Fields, said: string): string | undefined {
  const has = (...types: string[]): boolean => types.some((type) => conditions[type]);
  if (
    has('Failing', 'RetrievedUpdates', 'ReleaseAccepted') ||
    (/Working towards \S+ \d|Done applying|Cluster version is/.test(said) && !has('Degraded'))
  )
    return 'ClusterVersion';
  if (has('NodeDegraded', 'RenderDegraded', 'Updated', 'Updating')) return 'MachineConfigPool';
  if (
    has('MemoryPressure', 'DiskPressure') ||
    /[Kk]ubelet/.test(conditions.Ready?.reason ?? '') ||
    fields.has(`${CONFIG}state`) ||
    fields.has('roles')
  )
    return 'Node';
  if (has('PodScheduled', 'ContainersReady') || fields.has('restartcount')) return 'Pod';
  if (fields.has('operationalstatus') || fields.has('errortype')) return 'BareMetalHost';
  if (
    has('InstanceExists', 'Drainable', 'MachineCreation') ||
    /^(Provision|Deleting)/.test(fields.get('phase')?.value ?? '')
  )
    return 'Machine';
  if (fields.get('phase')?.value === 'Failed' && fields.has('errormessage')) return 'Machine';
  return has('Degraded', 'Upgradeable') || (has('Available', 'Progressing') && operatorSpeaking(said))
    ? 'ClusterOperator'
    : undefined;
}

/** A fragment below a table is about the row that it names, or else the only one. */
function rowMeant(names: ReadonlySet<string> | undefined, said: string): string | undefined {
  const [only] = names?.size === 1 ? names : [];
  return said.split(/[^\w.-]+/).find((word) => names?.has(word)) ?? only;
}

/** Fills in what a fragment without its head leaves out. */
export function guessSubject(known: Subject, conditions: Conditions, fields: Fields, rows: Page['rows']): Subject {
  const said = Object.values(conditions)
    .map((condition) => `${condition?.reason} ${condition?.message}`)
    .join('\n');
  const kind = known.kind ?? guessKind(conditions, fields, said);
  const pool = kind === 'MachineConfigPool' ? /rendered-([\w-]+)-[0-9a-f]{6}/.exec(said)?.[1] : undefined;
  const name = known.name ?? (kind === 'ClusterOperator' ? operatorSpeaking(said) : pool);
  return { ...known, kind, name: name ?? rowMeant(rows.get(kind ?? ''), fields.get('errormessage')?.value ?? '') };
}

/** The conditions of a kind that no rule reads still show whether something is wrong. */
function noteComplaints(
  { kind = 'Object', name }: Subject,
  conditions: Conditions,
  fields: Fields,
  store: FactStore,
): void {
  const about = name ? { kind, name } : undefined;
  for (const { source = '', text } of complaintsIn(conditions)) store.note({ source, text, level: 'error', about });
  for (const [key, { source, value }] of fields) {
    if (value && /message$|\/reason$/.test(key))
      store.note({ source, text: value, level: key === 'errormessage' ? 'error' : 'plain', about });
  }
}

export function addDescribed(subject: Subject, conditions: Conditions, fields: Fields, store: FactStore): void {
  const value = (key: string): string | undefined => fields.get(key)?.value || undefined;
  const number = (key: string): number | undefined => (/^\d+$/.test(value(key) ?? '') ? Number(value(key)) : undefined);
  const telling = ['errormessage', `${CONFIG}reason`, `${CONFIG}state`, 'phase', 'state'].map((key) => fields.get(key));
  const where = [...telling, ...Object.values(conditions)].find((part) => part?.source);
  if (!where?.source) return noteComplaints(subject, conditions, fields, store);
  const { kind, name = UNNAMED, namespace } = subject;
  const fact = {
    name,
    namespace,
    source: where.source,
    quote: where.quote,
    created: momentOf(value('creationtimestamp')),
    conditions,
  };
  const error = value('errormessage');
  switch (kind) {
    case 'ClusterVersion': {
      // The newest entry of its history comes first.
      const unfinished = { status: 'True', message: `Working towards ${value('version') ?? 'a release'}` };
      const implied = value('state') === 'Partial' ? { Progressing: unfinished } : {};
      return store.add('versions', { ...fact, name: 'version', conditions: { ...implied, ...conditions } });
    }
    case 'ClusterOperator':
      return store.add('operators', fact);
    case 'MachineConfigPool':
      return store.add('pools', {
        ...fact,
        paused: value('paused') ? value('paused') === 'true' : undefined,
        machines: number('machinecount'),
        updated: number('updatedmachinecount'),
        degraded: number('degradedmachinecount'),
      });
    case 'Node':
      return store.add('nodes', {
        ...fact,
        role: value('roles') ? roleOf(value('roles') ?? '') : undefined,
        cordoned: value('unschedulable') ? value('unschedulable') === 'true' : undefined,
        configState: value(`${CONFIG}state`),
        configReason: value(`${CONFIG}reason`),
        updating: value(`${CONFIG}desiredconfig`)
          ? value(`${CONFIG}desiredconfig`) !== value(`${CONFIG}currentconfig`)
          : undefined,
      });
    case 'Machine':
      return store.add('machines', { ...fact, role: roleOf(name), phase: value('phase'), error });
    case 'BareMetalHost':
      return store.add('hosts', { ...fact, state: value('state'), error: error ?? value('errortype') });
    case 'Pod': {
      const waiting = /BackOff$|^(Err|Create|ContainerCreating)/.test(value('reason') ?? '')
        ? value('reason')
        : undefined;
      const ready = conditions.Ready ? conditions.Ready.status === 'True' : undefined;
      return store.add('pods', {
        ...fact,
        status: waiting ?? value('phase'),
        ready,
        message: conditions.PodScheduled?.message,
      });
    }
    default:
      return noteComplaints(subject, conditions, fields, store);
  }
}
