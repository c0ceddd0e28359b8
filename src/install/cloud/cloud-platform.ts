// On a cloud the installer makes the first master alone. The cluster adopts it, and makes the rest.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Secrets } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';
import { pkiDir } from '../../node/control-plane/credentials.ts';
import { tokenSecret } from '../../operators/machine-api/join-tokens.ts';
import { ensureClusterKeys } from '../../pki/cluster-keys.ts';
import { ENSURE_PACKAGES, FOUNDING_PORT, foundingUserData, IS_SHARED } from '../../providers/cloud/user-data.ts';
import { hostConfig, identityIn } from '../../providers/host-config.ts';
import { withBundle } from '../../providers/ssh/bundle.ts';
import { installOnHost } from '../../providers/ssh/scripts.ts';
import { runScript, type SshTarget } from '../../providers/ssh/shell.ts';
import { SECOND } from '../../system/duration.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';
import { writePrivate } from '../../system/files.ts';
import { pause } from '../../system/waiting.ts';
import { adminAccess } from '../admin-access.ts';
import type { ClusterDirectory, ClusterRecord } from '../directory.ts';
import { firstToken, withFoundingFiles } from '../hosts/founding.ts';
import { inquiring, type StartingHost } from '../hosts/inquire.ts';
import { hostsCluster } from '../hosts/join.ts';
import { masterMachine } from '../manifests.ts';
import type { Platform } from '../platform.ts';
import type { Run } from '../run.ts';
import type { Cloud } from './cloud.ts';
import { foundingKeys } from './founding-keys.ts';

/** Waits for the first master to let the installer in, and says whether it shares its kernel. */
async function reach(target: SshTarget, name: string, signal: AbortSignal): Promise<boolean> {
  let obstacle = 'it was not asked in time';
  for (; !signal.aborted; await pause(SECOND / 2, signal)) {
    try {
      return (await runScript(target, IS_SHARED, { signal })).endsWith('true');
    } catch (error) {
      if (!signal.aborted) obstacle = messageOf(error);
    }
  }
  throw new SlipwayError('FirstMasterUnreachable', `${name} never let the installer in: ${obstacle}`, {
    exit: Exit.bootstrap,
    remedy: `Check that this machine can reach ${target.host}:${FOUNDING_PORT}, and look for cloud-init's errors on the host's console.`,
  });
}

export class CloudPlatform implements Platform {
  readonly timeout: number;
  readonly #dir: ClusterDirectory;
  readonly #cloud: Cloud;
  readonly #run: Run;
  readonly #starting = new Set<StartingHost>();
  readonly #restore: string | undefined;
  #record: ClusterRecord;

  /** `restore` is a folder with what a fresh first master needs in order to start from a backup. */
  constructor(dir: ClusterDirectory, record: ClusterRecord, cloud: Cloud, run: Run, restore?: string) {
    this.#restore = restore;
    this.timeout = cloud.timeout;
    this.#dir = dir;
    this.#record = record;
    this.#cloud = cloud;
    this.#run = run;
  }

  get #founds(): boolean {
    return this.#restore !== undefined || Object.keys(this.#record.applied).length === 0;
  }

  async launch(binDir: string, deadline: AbortSignal): ReturnType<Platform['launch']> {
    const dir = this.#dir;
    const record = await dir.save({ ...this.#record, apiHost: await this.#cloud.prepare() });
    this.#record = record;
    const founded = join(dir.founding, 'done');
    if (this.#founds && !existsSync(founded)) {
      await this.#found(binDir, deadline);
      await writePrivate(founded, '');
    }
    return { connection: await adminAccess(dir, record), record, objects: await this.#cloud.handOver() };
  }

  async #found(binDir: string, signal: AbortSignal): Promise<void> {
    const [dir, record, { log }] = [this.#dir, this.#record, this.#run];
    const { apiVIP = '', sshKeys = [] } = record.plan;
    const machine = masterMachine(record, 0, this.#cloud);
    await ensureClusterKeys(pkiDir(dir.controlPlane));
    const { target, ...keys } = await foundingKeys(dir.founding, record.apiHost ?? apiVIP);
    log.info(`Making the first master, ${machine.metadata.name}`);
    const { addresses, providerID } = await this.#cloud.found(machine, (hostname) =>
      foundingUserData({ apiVIP, sshKeys }, { hostname, ...keys }),
    );
    const identity = identityIn(addresses);
    if (!identity) throw new Error(`the instance of ${machine.metadata.name} has no host name or no address`);
    const { nodeName, address } = identity;

    log.info(`Waiting for ${nodeName} (${address}) to boot`);
    const shared = await reach(target, nodeName, signal);
    log.info(`Installing master ${nodeName}`);
    const cluster = { ...(await hostsCluster(dir, record, record.release)), masterAddresses: [address] };
    const config = hostConfig(cluster, {
      ...identity,
      providerID,
      isMaster: true,
      shared,
      token: await firstToken(dir),
    });
    try {
      await runScript(target, `set -e\n${ENSURE_PACKAGES}`, { signal });
      await withFoundingFiles(dir, this.#restore, (extra) =>
        withBundle({ clusterID: record.clusterID, config, binDir, extra }, dir.scratch, (archive) =>
          installOnHost(target, archive, false, signal),
        ),
      );
    } catch (cause) {
      throw new SlipwayError('HostInstallFailed', `installing on ${nodeName} failed: ${messageOf(cause)}`, {
        exit: Exit.infrastructure,
        cause,
      });
    }
    this.#starting.add({ nodeName, role: 'master', ssh: target });
  }

  async admit(client: Client): Promise<void> {
    if (!this.#founds) return;
    const { name } = masterMachine(this.#record, 0, this.#cloud).metadata;
    await client.apply(Secrets, tokenSecret(await firstToken(this.#dir), name));
  }

  watch<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return inquiring(this.#starting, signal, work);
  }
}
