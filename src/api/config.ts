// The kinds of config.openshift.io/v1.
import * as z from 'zod';
import { condition, listMap, type ObjectOf, opaque, text, time } from './schema-parts.ts';

const names = z.array(z.string()).optional();

export const clusterOperator = z.object({
  spec: z.object({}),
  status: z
    .object({
      conditions: listMap(condition, 'type'),
      versions: z.array(z.object({ name: z.string(), version: z.string() })).optional(),
      relatedObjects: z
        .array(z.object({ group: z.string(), resource: z.string(), namespace: text, name: z.string() }))
        .optional(),
      extension: opaque.nullable().optional(),
    })
    .optional(),
});
export type ClusterOperator = ObjectOf<typeof clusterOperator>;

const release = z.object({ version: z.string(), image: z.string(), url: text, architecture: text, channels: names });

export const clusterVersion = z.object({
  spec: z.object({
    clusterID: z.string().describe('Identifies the cluster for its whole life.'),
    channel: text,
    upstream: text,
    desiredUpdate: z
      .object({ version: text, image: text, force: z.boolean().optional(), architecture: text })
      .optional(),
    overrides: z
      .array(
        z.object({
          group: z.string(),
          kind: z.string(),
          namespace: z.string(),
          name: z.string(),
          unmanaged: z.boolean(),
        }),
      )
      .describe('Objects of the release that the cluster-version operator leaves alone.')
      .optional(),
    capabilities: z.object({ baselineCapabilitySet: text, additionalEnabledCapabilities: names }).optional(),
  }),
  status: z
    .object({
      desired: release,
      observedGeneration: z.int(),
      versionHash: z.string(),
      history: z
        .array(
          z.object({
            state: z.string(),
            startedTime: time,
            completionTime: time.nullable(),
            version: text,
            image: z.string(),
            verified: z.boolean(),
            acceptedRisks: text,
          }),
        )
        .describe('Newest first.')
        .optional(),
      conditions: listMap(condition, 'type'),
      availableUpdates: z.array(release).nullable(),
      conditionalUpdates: z.array(opaque).optional(),
      capabilities: z.object({ enabledCapabilities: names, knownCapabilities: names }).optional(),
    })
    .optional(),
});
export type ClusterVersion = ObjectOf<typeof clusterVersion>;

export const infrastructure = z.object({
  spec: z.object({
    platformSpec: z.object({ type: text, external: z.object({ platformName: text }).optional() }).optional(),
  }),
  status: z
    .object({
      infrastructureName: text,
      platform: text,
      platformStatus: z.object({ type: text }).optional(),
      apiServerURL: text,
      apiServerInternalURI: text,
      controlPlaneTopology: text,
      infrastructureTopology: text,
    })
    .optional(),
});
export type Infrastructure = ObjectOf<typeof infrastructure>;

export const scheduler = z.object({
  spec: z.object({ mastersSchedulable: z.boolean().describe('Lets ordinary pods run on the masters.').optional() }),
  status: z.object({}).optional(),
});
export type Scheduler = ObjectOf<typeof scheduler>;

export const consoleConfig = z.object({ spec: z.object({}), status: z.object({ consoleURL: text }).optional() });
export type ConsoleConfig = ObjectOf<typeof consoleConfig>;
