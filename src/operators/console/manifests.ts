import { groupOf } from '../../api/meta.ts';
import { CONSOLE_NAMESPACE, CONSOLE_NODE_PORT, CONSOLE_SECRET, Label } from '../../api/names.ts';
import {
  ClusterRoles,
  Deployments,
  DisruptionBudgets,
  Namespaces,
  RoleBindings,
  Roles,
  ServiceAccounts,
  Services,
} from '../../api/resources.ts';
import { DIAGNOSED_KINDS } from '../../evidence/wanted.ts';
import { wanted } from '../runtime/keep-applied.ts';
import type { Wanted } from '../runtime/operator.ts';
import { bindClusterRole, RBAC_GROUP } from '../runtime/rbac.ts';

export const CONSOLE = { namespace: CONSOLE_NAMESPACE, name: 'console' } as const;
const ROLE = 'slipway:console';
const PORT = 8443;
const labels = { app: 'console' };

/** Besides its own Secret, the console may read what the health rules read, and nothing else. */
function readRules(): object[] {
  return DIAGNOSED_KINDS.map(({ resource, fieldSelector }) => ({
    apiGroups: [groupOf(resource.apiVersion)],
    resources: [resource.plural],
    resourceNames: fieldSelector?.match(/(?<=^metadata\.name=).+/)?.slice(),
    verbs: ['get', 'list', 'watch'],
  }));
}

export function consoleManifests(): Wanted[] {
  const ports = [{ name: 'https', port: 443, targetPort: PORT, nodePort: CONSOLE_NODE_PORT }];
  const account = { kind: 'ServiceAccount', ...CONSOLE } as const;
  const ownSecret = { apiGroups: [''], resources: ['secrets'], resourceNames: [CONSOLE_SECRET.name], verbs: ['get'] };
  const roleRef = { apiGroup: RBAC_GROUP, kind: Roles.kind, name: CONSOLE.name };
  return [
    wanted(Namespaces, { name: CONSOLE.namespace }),
    wanted(ServiceAccounts, CONSOLE),
    wanted(ClusterRoles, { name: ROLE }, { rules: readRules() }),
    bindClusterRole(ROLE, ROLE, account),
    wanted(Roles, CONSOLE, { rules: [ownSecret] }),
    wanted(RoleBindings, CONSOLE, { roleRef, subjects: [account] }),
    wanted(DisruptionBudgets, CONSOLE, { spec: { maxUnavailable: 1, selector: { matchLabels: labels } } }),
    wanted(Services, CONSOLE, { spec: { type: 'NodePort', selector: labels, ports } }),
  ];
}

export function consoleDeployment(image: string, replicas: number): Wanted {
  const leavesDeadNode = (key: string): object => ({
    key: `node.kubernetes.io/${key}`,
    operator: 'Exists',
    effect: 'NoExecute',
    tolerationSeconds: 30,
  });
  const health = { httpGet: { path: '/health', port: PORT, scheme: 'HTTPS' } };
  const container = {
    name: 'console',
    image,
    imagePullPolicy: 'Never',
    command: ['slipway', 'console', '--in-cluster', '--port', String(PORT)],
    ports: [{ name: 'https', containerPort: PORT }],
    startupProbe: { ...health, periodSeconds: 1, failureThreshold: 120 },
    readinessProbe: { ...health, periodSeconds: 5, timeoutSeconds: 5 },
    resources: { requests: { cpu: '10m', memory: '64Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
  };
  const pod = {
    serviceAccountName: CONSOLE.name,
    priorityClassName: 'system-cluster-critical',
    nodeSelector: { [Label.master]: '' },
    tolerations: [
      { key: Label.master, operator: 'Exists', effect: 'NoSchedule' },
      leavesDeadNode('unreachable'),
      leavesDeadNode('not-ready'),
    ],
    // Required, since the pods are placed while only the first master is Ready, and one reboot would then take both.
    affinity:
      replicas === 1
        ? undefined
        : {
            podAntiAffinity: {
              requiredDuringSchedulingIgnoredDuringExecution: [
                { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: labels } },
              ],
            },
          },
    securityContext: { runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532 },
    terminationGracePeriodSeconds: 5,
    containers: [container],
  };
  return wanted(Deployments, CONSOLE, {
    spec: {
      replicas,
      // A lone pod is replaced only once its successor serves.
      strategy: {
        rollingUpdate: replicas === 1 ? { maxSurge: 1, maxUnavailable: 0 } : { maxSurge: 0, maxUnavailable: 1 },
      },
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: pod },
    },
  });
}
