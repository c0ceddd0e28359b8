// The fields that preflight reads. Objects come from files too, so a field may be null, or a number that was text.
import * as z from 'zod/mini';
import { thousandths } from './quantity.ts';

const text = z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String));

function optional<T extends z.ZodMiniType>(schema: T): z.ZodMiniOptional<z.ZodMiniType<z.output<T> | undefined>> {
  return z.optional(
    z.pipe(
      z.nullable(schema),
      z.transform((value) => value ?? undefined),
    ),
  );
}

const labels = optional(z.record(z.string(), text));
const amounts = optional(z.record(z.string(), z.pipe(z.pipe(text, z.transform(thousandths)), z.number())));
const count = optional(z.number());
const requirements = optional(z.array(z.object({ key: text, operator: z.string(), values: optional(z.array(text)) })));
const selector = optional(z.object({ matchLabels: labels, matchExpressions: requirements }));
const metadata = z.object({ name: text, namespace: optional(text), labels, deletionTimestamp: optional(z.unknown()) });

const resources = optional(z.object({ requests: amounts, limits: amounts }));
const port = z.object({ containerPort: count, hostPort: count, hostIP: optional(text), protocol: optional(text) });
const container = z.object({ resources, restartPolicy: optional(text), ports: optional(z.array(port)) });

const podTerm = z.object({
  topologyKey: z.string(),
  labelSelector: selector,
  namespaces: optional(z.array(text)),
  namespaceSelector: selector,
});
const podTerms = optional(z.object({ requiredDuringSchedulingIgnoredDuringExecution: optional(z.array(podTerm)) }));
const nodeTerms = z.object({
  nodeSelectorTerms: z.array(z.object({ matchExpressions: requirements, matchFields: requirements })),
});
const spread = z.object({
  topologyKey: z.string(),
  labelSelector: selector,
  maxSkew: z.number(),
  whenUnsatisfiable: z.string(),
  minDomains: count,
  nodeAffinityPolicy: optional(text),
  nodeTaintsPolicy: optional(text),
});
const toleration = z.object({
  key: optional(text),
  operator: optional(text),
  value: optional(text),
  effect: optional(text),
});

const podSpec = z.object({
  nodeName: optional(text),
  nodeSelector: labels,
  priority: count,
  priorityClassName: optional(text),
  hostNetwork: optional(z.boolean()),
  containers: optional(z.array(container)),
  initContainers: optional(z.array(container)),
  resources,
  overhead: amounts,
  tolerations: optional(z.array(toleration)),
  topologySpreadConstraints: optional(z.array(spread)),
  affinity: optional(
    z.object({
      nodeAffinity: optional(z.object({ requiredDuringSchedulingIgnoredDuringExecution: optional(nodeTerms) })),
      podAffinity: podTerms,
      podAntiAffinity: podTerms,
    }),
  ),
});
export type PodSpec = z.output<typeof podSpec>;
export type Container = z.output<typeof container>;
export type PodTerms = z.output<typeof podTerms>;

export const podSchema = z.object({
  metadata,
  spec: optional(podSpec),
  status: optional(z.object({ phase: optional(text) })),
});

export const nodeSchema = z.object({
  metadata,
  spec: optional(
    z.object({
      unschedulable: optional(z.boolean()),
      taints: optional(z.array(z.object({ key: text, effect: z.string(), value: optional(text) }))),
    }),
  ),
  status: optional(z.object({ allocatable: amounts })),
});

export const workloadSchema = z.object({
  kind: z.string(),
  metadata,
  spec: z.object({
    replicas: count,
    selector,
    template: z.object({ metadata: optional(z.object({ labels })), spec: podSpec }),
  }),
});

const limit = optional(z.union([z.number(), z.string()]));
export const budgetSchema = z.object({
  metadata,
  spec: optional(z.object({ selector, minAvailable: limit, maxUnavailable: limit })),
  status: optional(z.object({ expectedPods: count })),
});

const release = z.object({ version: text });
const condition = z.object({ type: text, status: text, message: optional(text) });
export const versionSchema = z.object({
  status: optional(
    z.object({
      availableUpdates: optional(z.array(release)),
      conditionalUpdates: optional(z.array(z.object({ release, conditions: optional(z.array(condition)) }))),
    }),
  ),
});
