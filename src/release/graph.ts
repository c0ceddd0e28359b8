// The update graph, in the format of OpenShift's update service.
import * as z from 'zod';
import { SECOND } from '../system/duration.ts';
import { messageOf, SlipwayError } from '../system/errors.ts';
import { scoped } from '../system/waiting.ts';
import { compareVersions, type Release, releaseOf, VERSIONS } from './releases.ts';

const CHANNELS_KEY = 'io.openshift.upgrades.graph.release.channels';
const GRAPH_LIMIT = 32 * 2 ** 20;
const FETCH_TIMEOUT = 30 * SECOND;

const risk = z.object({
  url: z.string(),
  name: z.string(),
  message: z.string(),
  matchingRules: z.array(z.looseObject({ type: z.string() })),
});

const graphSchema = z.object({
  nodes: z.array(
    z.object({ version: z.string(), payload: z.string(), metadata: z.record(z.string(), z.string()).nullish() }),
  ),
  edges: z.array(z.tuple([z.int(), z.int()])).nullish(),
  conditionalEdges: z
    .array(z.object({ edges: z.array(z.object({ from: z.string(), to: z.string() })), risks: z.array(risk) }))
    .nullish(),
});
export type Graph = z.infer<typeof graphSchema>;
export type Risk = z.infer<typeof risk>;

export interface Update {
  readonly version: string;
  readonly image: string;
  readonly url?: string;
  readonly channels?: string[];
}

export interface Updates {
  readonly current: Update;
  /** Newest first. */
  readonly available: Update[];
  readonly conditional: { readonly release: Update; readonly risks: Risk[] }[];
}

export function minorOf(version: string): string {
  return version.split('.').slice(0, 2).join('.');
}

/** Kubernetes can be updated by at most one minor version at a time. */
export function isOneHop(from: string, to: string): boolean {
  const [major, minor = 0] = from.split('.').map(Number);
  return [minorOf(from), `${major}.${minor + 1}`].includes(minorOf(to));
}

/** `stable` holds every release, and `stable-1.34` those of 1.34 and those that lead straight to it. */
export function builtInGraph(channel: string, revision: number): Graph {
  const channelsOf = (version: string): string[] => [
    'stable',
    ...new Set(VERSIONS.filter((to) => isOneHop(version, to)).map((to) => `stable-${minorOf(to)}`)),
  ];
  const versions = VERSIONS.filter((version) => channelsOf(version).includes(channel));
  return {
    nodes: versions.map((version) => ({
      version,
      payload: releaseOf(version, revision).image,
      metadata: { [CHANNELS_KEY]: channelsOf(version).join() },
    })),
    edges: versions.flatMap((from, a) =>
      versions.flatMap((to, b): [number, number][] => (a < b && isOneHop(from, to) ? [[a, b]] : [])),
    ),
  };
}

async function readBody(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    size += chunk.length;
    if (size > GRAPH_LIMIT) throw new Error(`it is larger than ${GRAPH_LIMIT / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

/** An error's code is the reason that RetrievedUpdates gives for it. */
export async function fetchGraph(
  upstream: string,
  query: { channel: string; id: string; version: string },
  parent: AbortSignal,
): Promise<Graph> {
  const url = URL.canParse(upstream) ? new URL(upstream) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new SlipwayError('InvalidURI', 'spec.upstream must be an http or https URL, without a user or password');
  }
  const where = url.origin + url.pathname;
  const arch = process.arch === 'x64' ? 'amd64' : process.arch;
  for (const [name, value] of Object.entries({ arch, ...query })) url.searchParams.set(name, value);
  return scoped(parent, FETCH_TIMEOUT, async (signal) => {
    const response = await fetch(url, { headers: { accept: 'application/json' }, signal }).catch((error: Error) => {
      throw new SlipwayError('RemoteFailed', `cannot reach ${where}: ${messageOf(error.cause ?? error)}`);
    });
    if (response.status !== 200) throw new SlipwayError('ResponseFailed', `${where} answered ${response.status}`);
    try {
      return graphSchema.parse(JSON.parse(await readBody(response)));
    } catch (error) {
      const [issue] = error instanceof z.ZodError ? error.issues : [];
      const why = issue ? `${z.core.toDotPath(issue.path)}: ${issue.message}` : messageOf(error);
      throw new SlipwayError('ResponseInvalid', `${where} did not answer with an update graph: ${why}`);
    }
  });
}

/** Where the graph leads from a release. A target that has any risk counts as conditional only. */
export function updatesFrom({ nodes, edges, conditionalEdges }: Graph, { version }: Release, channel: string): Updates {
  const releases = nodes.map(({ version, payload: image, metadata }): Update => {
    const channels = metadata?.[CHANNELS_KEY]?.split(',').sort();
    return { version, image, url: metadata?.url, channels };
  });
  const current = releases.find((release) => release.version === version);
  if (!current) throw new SlipwayError('VersionNotFound', `version ${version} is not in the channel "${channel}"`);

  const risky = new Map<string, Risk[]>();
  for (const { edges: pairs, risks } of conditionalEdges ?? []) {
    for (const { from, to } of pairs) if (from === version) risky.set(to, [...(risky.get(to) ?? []), ...risks]);
  }
  const next = new Set((edges ?? []).flatMap(([from, to]) => (releases[from] === current ? [releases[to]] : [])));
  const newestFirst = releases.toSorted((a, b) => compareVersions(b.version, a.version));
  return {
    current,
    available: newestFirst.filter((release) => next.has(release) && !risky.has(release.version)),
    conditional: newestFirst.flatMap((release) => {
      const risks = risky.get(release.version);
      return risks ? [{ release, risks }] : [];
    }),
  };
}
