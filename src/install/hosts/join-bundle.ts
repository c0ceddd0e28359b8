import { createWriteStream } from 'node:fs';
import { isIPv4 } from 'node:net';
import { basename } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Machines } from '../../api/resources.ts';
import { Client } from '../../kube/client.ts';
import { newToken } from '../../operators/machine-api/join-tokens.ts';
import { START_COMMAND, withBundle } from '../../providers/ssh/bundle.ts';
import { obtainBinaries } from '../../release/binaries.ts';
import { findRelease } from '../../release/releases.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { shellWord } from '../../system/text.ts';
import { adminAccess } from '../admin-access.ts';
import { subdomainFault } from '../config/names.ts';
import { ClusterDirectory } from '../directory.ts';
import type { Run } from '../run.ts';
import { agentConfig, applyMachine, currentRelease, grantToken, type Joiner, machineName } from './join.ts';

export interface JoinBundleOptions {
  readonly dir: string;
  readonly address: string;
  readonly to?: string;
  readonly sharedKernel?: boolean;
}

/** Admits a worker that is provisioned by other means, writes all that it needs into one file, and says what to run on it. */
export async function createJoinBundle(
  nodeName: string,
  options: JoinBundleOptions,
  { log, signal }: Run,
): Promise<string> {
  const { address, to = `${nodeName}.tar`, sharedKernel: shared = false } = options;
  const dir = ClusterDirectory.existing(options.dir);
  const record = await dir.launched();
  if (!record.hosts)
    throw new SlipwayError(
      'NotOnHosts',
      'only a cluster on platform none takes hosts that others provision; scale a MachineSet',
    );
  const fault = subdomainFault(nodeName, 63);
  if (fault) throw new SlipwayError('Usage', `${nodeName} cannot name a Node: ${fault}`, { exit: Exit.usage });
  if (!isIPv4(address)) throw new SlipwayError('Usage', `${address} is not an IPv4 address`, { exit: Exit.usage });

  const host: Joiner = { nodeName, role: 'worker', address, shared };
  const client = new Client(await adminAccess(dir, record), { signal });
  try {
    if ((await client.get(Machines, machineName(host)))?.status?.nodeRef) {
      throw new SlipwayError('AlreadyJoined', `${nodeName} has already joined`, {
        remedy: `To join it afresh, first run: oc delete machine ${nodeName} -n ${machineName(host).namespace}`,
      });
    }
    const [token, release] = [newToken(), await currentRelease(client, record)];
    const { dir: binDir } = await obtainBinaries(findRelease(release), { realNodes: true, log, signal });
    const bundle = {
      clusterID: record.clusterID,
      config: await agentConfig(dir, record, host, { token, release }),
      binDir,
    };
    await withBundle(bundle, dir.scratch, (archive) =>
      pipeline(archive.read(), createWriteStream(to, { mode: 0o600, flags: 'wx' })),
    );
    await applyMachine(client, record, host);
    await grantToken(client, host, token);
  } finally {
    client.close();
  }
  return `Wrote ${to}, which holds a secret. Copy it to ${nodeName}, and run there as root: tar -x -f ${shellWord(basename(to))} -C / && ${START_COMMAND}`;
}
