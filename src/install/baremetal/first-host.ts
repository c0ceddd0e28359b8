import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { BareMetalHost, HostStatus } from '../../api/baremetal.ts';
import { HostState, isIn } from '../../api/host-state.ts';
import { sameJson } from '../../kube/write-status.ts';
import { cleared, resume } from '../../providers/baremetal/host-status.ts';
import { type HostEntry, hostManifest } from '../../providers/baremetal/manifests.ts';
import { readJson, writeJson } from '../../system/files.ts';
import type { ClusterDirectory } from '../directory.ts';

const serverOf = ({ spec }: BareMetalHost): unknown => [spec?.bmc?.address, spec?.bootMACAddress];

/** The first master's host, which lies in a file until there is a cluster to have it. */
export class FirstHost {
  readonly entry: HostEntry;
  readonly #file: string;

  constructor(dir: ClusterDirectory, entry: HostEntry) {
    this.entry = entry;
    this.#file = join(dir.state, 'first-host.json');
  }

  #saved(): Promise<BareMetalHost | undefined> {
    return readJson(this.#file);
  }

  /** Once it is provisioned, all hosts are the cluster's to manage. */
  async isProvisioned(): Promise<boolean> {
    return isIn((await this.#saved()) ?? {}, HostState.provisioned);
  }

  /** Whether the config now asks for something else than what was done. */
  async isChanged(): Promise<boolean> {
    return !sameJson((await this.#saved())?.spec, hostManifest(this.entry).spec);
  }

  /** Where an earlier run left it, if that was with the same server. To run again is to retry. */
  async status(): Promise<HostStatus | undefined> {
    const saved = await this.#saved();
    const status = saved && sameJson(serverOf(saved), serverOf(hostManifest(this.entry))) ? saved.status : undefined;
    return status?.errorType ? resume(cleared({ ...status, provisioningFailCount: 0 }), Date.now()) : status;
  }

  save(status: HostStatus): Promise<void> {
    return writeJson(this.#file, { ...hostManifest(this.entry), status });
  }

  forget(): Promise<void> {
    return rm(this.#file);
  }
}
