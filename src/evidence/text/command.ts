/** An `oc` command that was pasted with its output. */
export interface Command {
  readonly verb: string;
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
  /** It shows only some of the objects. */
  readonly filtered: boolean;
}

const INVOCATION =
  /(?:^(?:\++ )?|^.{0,120}?[$#>%❯➜~] ?)(?:sudo |watch )?(?:\S{0,40}\/)?(?:oc|kubectl|omc|omg|k)(?:\.exe)? (.{1,400})/;
const FLAGS_WITH_VALUES =
  /(?:^| )(?:-[nolc]|--(?:namespace|kubeconfig|config|context|output|selector))[ =]?\S+|(?:^| )-\S+/g;

const KINDS: readonly (readonly [RegExp, string])[] = [
  [/^(co|clusteroperators?)$/, 'ClusterOperator'],
  [/^clusterversions?$/, 'ClusterVersion'],
  [/^(no|nodes?)$/, 'Node'],
  [/^machines?$/, 'Machine'],
  [/^machinesets?$/, 'MachineSet'],
  [/^(mcp|machineconfigpools?)$/, 'MachineConfigPool'],
  [/^(bmh|baremetalhosts?)$/, 'BareMetalHost'],
  [/^(po|pods?)$/, 'Pod'],
  [/^(csr|certificatesigningrequests?)$/, 'CertificateSigningRequest'],
];

export function commandIn(text: string): Command | undefined {
  const [, rest] = INVOCATION.exec(text) ?? [];
  if (!rest) return undefined;
  const [own = '', ...pipes] = rest.split(/[|;&]/);
  const [verb = '', object = '', second] = own.replace(FLAGS_WITH_VALUES, '').trim().split(' ');
  if (
    !/^(get|describe|logs?|adm|version|status|debug|rsh|exec|edit|patch|delete|apply|create|login|project)$/.test(verb)
  )
    return undefined;
  const [type = '', slashed] = object.split('/');
  const isLog = verb.startsWith('log');
  const name = isLog ? (slashed ?? type) : (slashed ?? second);
  const resource = type.toLowerCase().split('.', 1)[0] ?? '';
  return {
    verb,
    kind: isLog ? 'Pod' : (KINDS.find(([pattern]) => pattern.test(resource))?.[1] ?? resource),
    name,
    namespace: /(?:^| )(?:-n|--namespace)[ =]?(\S+)/.exec(own)?.[1],
    filtered: name !== undefined || pipes.length > 0 || / (-l|--selector)/.test(own),
  };
}
