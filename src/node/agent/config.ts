import { readFile } from 'node:fs/promises';
import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import { InvalidInput, messageOf } from '../../system/errors.ts';
import type { ControlPlaneConfig } from '../control-plane-config.ts';
import type { JoinConfig } from '../join-config.ts';

/** What a host knows of the platform, where the cluster makes its own hosts. */
export interface CloudSettings {
  readonly platform: string;
  readonly masters: number;
  readonly apiVIP: string;
  /** The address by which users reach that VIP. */
  readonly apiHost: string;
  /** Public keys for the image's default user. */
  readonly sshKeys: readonly string[];
}

/** The file of `slipway agent --config`. */
export interface AgentConfig {
  readonly join: JoinConfig;
  readonly controlPlane?: ControlPlaneConfig;
  readonly cloud?: CloudSettings;
  /** The host shares its kernel and disk with others, so the agent leaves their limits and free space alone. */
  readonly sharedMachine?: boolean;
}

const text = z.string().min(1);
const address = z.string().refine((value) => ipaddr.isValid(value), 'must be an IP address');
const cidr = z.string().refine((value) => ipaddr.isValidCIDR(value), 'must be a network such as 10.0.0.0/16');
const port = z.int().min(1).max(65_535);

const networks = z.strictObject({
  machineNetworks: z.array(cidr),
  serviceNetworks: z.array(cidr).min(1),
  clusterNetworks: z.array(z.strictObject({ cidr, hostPrefix: z.int() })).min(1),
});

const schema: z.ZodType<AgentConfig> = z.strictObject({
  join: z.strictObject({
    nodeName: text,
    release: text,
    server: z.url({ protocol: /^https$/ }),
    masters: z.array(address).optional(),
    ca: text,
    token: text,
    providerID: text.optional(),
    nodeIPs: z.array(address).min(1).max(2),
    labels: z.record(text, z.string()),
    taints: z.array(z.strictObject({ key: text, effect: text, value: z.string().optional() })),
    networks,
    registries: z
      .strictObject({
        proxy: z.strictObject({ httpProxy: text, httpsProxy: text, noProxy: text }).partial(),
        trustBundle: text,
        pullSecret: text,
        mirrors: z.array(z.strictObject({ source: text, mirrors: z.array(text) })),
      })
      .partial()
      .optional(),
  }),
  controlPlane: z
    .strictObject({
      dataDir: text,
      binDir: text,
      address,
      apiPort: port,
      apiNames: z.array(text),
      apiVIP: z.ipv4().optional(),
      backupDir: text.optional(),
      certificateLifetime: z.int().min(10_000).optional(),
      networks,
      egressSocket: text.optional(),
      operatorArgs: z.array(z.string()),
    })
    .optional(),
  cloud: z
    .strictObject({ platform: text, masters: z.int().min(1), apiVIP: z.ipv4(), apiHost: text, sshKeys: z.array(text) })
    .optional(),
  sharedMachine: z.boolean().optional(),
});

export async function readAgentConfig(file: string): Promise<AgentConfig> {
  const result = schema.safeParse(await readDocument(file));
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => ({ file, path: z.core.toDotPath(path), message }));
  throw new InvalidInput('BadAgentConfig', problems);
}

async function readDocument(file: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(file)));
  } catch (error) {
    // The parser's own message quotes the file, which holds a token.
    const message = error instanceof SyntaxError ? 'is not JSON in UTF-8' : `cannot be read: ${messageOf(error)}`;
    throw new InvalidInput('BadAgentConfig', [{ file, path: '', message }]);
  }
}
