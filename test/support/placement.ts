// Small generated clusters, each with one workload to place.
import fc from 'fast-check';

const pick = (...values) => fc.constantFrom(...values);
const sometimes = (arbitrary, oneIn = 4) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary, weight: 1 });
const few = (arbitrary, maxLength = 2) => fc.array(arbitrary, { minLength: 1, maxLength });
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

const app = fc.record({ app: pick('own', 'other') });
const taint = fc.record({
  key: pick('a', 'b'),
  value: pick('', 'x'),
  effect: pick('NoSchedule', 'NoExecute', 'PreferNoSchedule'),
});
const toleration = fc.oneof(
  taint,
  fc.record({
    key: pick('a', 'b', 'node.kubernetes.io/unschedulable'),
    operator: pick('Exists'),
    effect: pick(undefined, 'NoSchedule'),
  }),
  fc.constant({ operator: 'Exists' }),
);
const requirement = fc.oneof(
  fc.record({ key: pick('disk'), operator: pick('In', 'NotIn'), values: pick(['ssd'], ['ssd', 'hdd']) }),
  fc.record({ key: pick('disk', 'rank'), operator: pick('Exists', 'DoesNotExist') }),
  fc.record({ key: pick('rank', 'disk'), operator: pick('Gt', 'Lt'), values: pick(['2'], ['10']) }),
);
const podTerms = fc.record({
  [REQUIRED]: few(fc.record({ topologyKey: pick('host', 'zone'), labelSelector: fc.record({ matchLabels: app }) })),
});
const spread = fc.record({
  topologyKey: pick('host', 'zone'),
  maxSkew: pick(1, 1, 2),
  whenUnsatisfiable: pick('DoNotSchedule'),
  labelSelector: fc.record({ matchLabels: app }),
  minDomains: sometimes(pick(2, 3)),
  nodeAffinityPolicy: sometimes(pick('Ignore')),
  nodeTaintsPolicy: sometimes(pick('Honor')),
});

const amounts = fc.record({
  cpu: sometimes(pick('100m', '0.5', '1', '1001m'), 2),
  memory: sometimes(pick('512Mi', '1G', '1Gi', '1e9'), 2),
});
const container = fc.record({
  resources: fc.oneof(
    fc.record({ requests: amounts }),
    fc.record({ limits: amounts }),
    pick({}, {}, { limits: { 'example.test/gpu': '1' } }),
  ),
});
const ports = fc
  .record({ protocol: pick('TCP', 'TCP', 'UDP'), hostIP: pick(undefined, '0.0.0.0', '192.0.2.1', '192.0.2.2') })
  .map((port) => [{ ...port, containerPort: 80, hostPort: 80 }]);
const named = (prefix) => (containers) =>
  containers.map((one, index) => ({ name: `${prefix}${index}`, image: 'none', ...one }));
const containers = fc
  .tuple(few(container), sometimes(ports, 3))
  .map(([[first, ...rest], firstPorts]) => named('main')([{ ...first, ports: firstPorts }, ...rest]));
const initContainers = few(
  fc.tuple(container, pick(undefined, 'Always')).map(([one, restartPolicy]) => ({ ...one, restartPolicy })),
).map(named('init'));

const node = fc.record({
  labels: fc.record({ disk: pick('ssd', 'ssd', 'hdd', undefined), rank: pick('1', '3', '20', undefined) }),
  zone: pick('east', 'east', 'west', undefined),
  spec: fc.record({ unschedulable: sometimes(pick(true), 6), taints: sometimes(taint.map((one) => [one])) }),
  allocatable: fc.record({
    cpu: pick('1', '2', '4'),
    memory: pick('1Gi', '2G', '8Gi'),
    pods: pick('1', '2', '110', '110'),
    'example.test/gpu': pick('1', '2', undefined),
  }),
  residents: fc.array(
    fc.record({
      labels: app,
      spec: fc.record({ containers, affinity: sometimes(fc.record({ podAntiAffinity: podTerms }), 8) }),
    }),
    { maxLength: 2 },
  ),
});

const alone = {
  containers,
  initContainers: sometimes(initContainers),
  nodeSelector: sometimes(pick({ disk: 'ssd' }), 6),
  tolerations: sometimes(few(toleration), 2),
};
const nodeAffinity = sometimes(
  fc.record({
    [REQUIRED]: fc.record({
      nodeSelectorTerms: few(fc.record({ matchExpressions: fc.array(requirement, { maxLength: 2 }) })),
    }),
  }),
);

/** With several replicas, the constraints are those under which the order of placing makes no difference. */
const workload = fc.oneof(
  fc.record({
    replicas: pick(1),
    spec: fc.record({
      ...alone,
      affinity: fc.record({ nodeAffinity, podAffinity: sometimes(podTerms, 3), podAntiAffinity: sometimes(podTerms) }),
      topologySpreadConstraints: sometimes(
        fc.uniqueArray(spread, { minLength: 1, selector: ({ topologyKey }) => topologyKey }),
        2,
      ),
    }),
  }),
  fc.record({
    replicas: pick(1, 2, 3),
    spec: fc.record({ ...alone, affinity: fc.record({ nodeAffinity, podAntiAffinity: sometimes(podTerms, 2) }) }),
  }),
  fc.record({ replicas: pick(1), spec: fc.record({ ...alone, priorityClassName: pick('system-cluster-critical') }) }),
);

/** A label keeps each workload to its own nodes, so that many can share a cluster. */
function objectsOf({ nodes, workload: { replicas, spec } }, index) {
  const namespace = `openshift-${index}`;
  const labels = { app: 'own', of: 'workload' };
  const template = { metadata: { labels }, spec: { ...spec, nodeSelector: { ...spec.nodeSelector, namespace } } };
  const nameOf = (position) => `${namespace}-${position}`;
  return {
    namespace,
    deployment: {
      metadata: { namespace, name: 'workload' },
      spec: { replicas, selector: { matchLabels: labels }, template },
    },
    nodes: nodes.map((one, position) => ({
      metadata: {
        name: nameOf(position),
        labels: { ...one.labels, namespace, host: nameOf(position), zone: one.zone && `${namespace}-${one.zone}` },
      },
      spec: one.spec,
      status: { allocatable: one.allocatable },
    })),
    residents: nodes.flatMap(({ residents }, position) =>
      residents.map((pod, number) => ({
        metadata: { namespace, name: `resident-${position}-${number}`, labels: pod.labels },
        spec: { ...pod.spec, nodeName: nameOf(position), terminationGracePeriodSeconds: 0 },
      })),
    ),
  };
}

export function scenarios(seed, numRuns) {
  return fc.sample(fc.record({ nodes: few(node, 3), workload }), { seed, numRuns }).map(objectsOf);
}
