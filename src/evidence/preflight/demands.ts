// What a pod's spec demands of a node, with the defaults that the API server would give a template's pods.
import type { Labels } from '../../api/meta.ts';
import { matches } from '../../api/selector.ts';
import type { Amounts, Demands, HostPort, NodeTerm, PodTerm } from '../../health/preflight/facts.ts';
import type { Container, PodSpec, PodTerms } from './schemas.ts';

/** Kubernetes' own classes, and the one that OpenShift adds. A pod has the number itself; a template has only the name. */
const PRIORITIES = new Map([
  ['system-node-critical', 2_000_001_000],
  ['system-cluster-critical', 2_000_000_000],
  ['openshift-user-critical', 1_000_000_000],
]);
const ONE_POD: Amounts = new Map([['pods', 1000]]);

export function amountsOf(quantities: Readonly<Record<string, number>> = {}): Amounts {
  return new Map(Object.entries(quantities));
}

function combine(all: readonly Amounts[], join: (a: number, b: number) => number): Amounts {
  const result = new Map<string, number>();
  for (const [resource, amount] of all.flatMap((amounts) => [...amounts])) {
    result.set(resource, join(result.get(resource) ?? 0, amount));
  }
  return result;
}

function sum(...all: Amounts[]): Amounts {
  return combine(all, (a, b) => a + b);
}

function isSidecar({ restartPolicy }: Container): boolean {
  return restartPolicy === 'Always';
}

/** A limit without a request is the request too. */
function requestOf({ resources }: Container): Amounts {
  return amountsOf({ ...resources?.limits, ...resources?.requests });
}

/** The most that the pod needs at any time: each init container runs alone, but beside the sidecars before it. */
function requestsOf({ containers = [], initContainers = [], resources, overhead }: PodSpec): Amounts {
  const stages = [
    ...initContainers.map((container, index) => [...initContainers.slice(0, index).filter(isSidecar), container]),
    [...initContainers.filter(isSidecar), ...containers],
  ];
  const peak = combine(
    stages.map((running) => sum(...running.map(requestOf))),
    Math.max,
  );
  const whole = new Map([...amountsOf(resources?.limits), ...peak, ...amountsOf(resources?.requests)]);
  return sum(whole, amountsOf(overhead), ONE_POD);
}

function hostPortsOf({ containers = [], initContainers = [], hostNetwork }: PodSpec): HostPort[] {
  return [...containers, ...initContainers.filter(isSidecar)]
    .flatMap(({ ports = [] }) => ports)
    .flatMap(({ hostPort, containerPort, hostIP, protocol = 'TCP' }) => {
      const port = hostPort || (hostNetwork && containerPort);
      return port ? [{ port, protocol, address: hostIP === '0.0.0.0' ? undefined : hostIP }] : [];
    });
}

/** Namespaces are not read. So a selector of them stands for all if it is empty, and else at most for the pod's own. */
function podTermsOf(terms: PodTerms, namespace: string): PodTerm[] {
  return (terms?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(
    ({ topologyKey, labelSelector, namespaces = [], namespaceSelector }) => {
      const everywhere = namespaceSelector !== undefined && Object.values(namespaceSelector).every((part) => !part);
      const own = namespaceSelector
        ? matches(namespaceSelector, { 'kubernetes.io/metadata.name': namespace })
        : namespaces.length === 0;
      return {
        topologyKey,
        labelSelector,
        namespaces: everywhere ? undefined : [...namespaces, ...(own ? [namespace] : [])],
      };
    },
  );
}

function nodeTermsOf({ nodeName, affinity }: PodSpec): NodeTerm[] | undefined {
  if (nodeName) return [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }];
  return affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
}

export function demandsOf(spec: PodSpec, namespace: string, labels: Labels | undefined): Demands {
  const { nodeSelector, tolerations, affinity, topologySpreadConstraints = [] } = spec;
  return {
    namespace,
    labels,
    nodeSelector,
    tolerations,
    priority: spec.priority ?? PRIORITIES.get(spec.priorityClassName ?? ''),
    nodeTerms: nodeTermsOf(spec),
    requests: requestsOf(spec),
    hostPorts: hostPortsOf(spec),
    affinity: podTermsOf(affinity?.podAffinity, namespace),
    antiAffinity: podTermsOf(affinity?.podAntiAffinity, namespace),
    spread: topologySpreadConstraints
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule')
      .map((constraint) => ({ ...constraint, namespaces: [namespace] })),
  };
}
