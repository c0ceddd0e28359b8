import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Node } from '../../api/core.ts';
import { Label } from '../../api/names.ts';
import { Nodes } from '../../api/resources.ts';
import { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { sameJson } from '../../kube/write-status.ts';
import { SECOND } from '../../system/duration.ts';
import { messageOf } from '../../system/errors.ts';
import { readJson, readText, writeJson } from '../../system/files.ts';
import type { Log } from '../../system/log.ts';
import { LOOPBACK } from '../../system/ports.ts';
import { hostOf, httpsUrl } from '../../system/urls.ts';
import { Bell, pause, scoped } from '../../system/waiting.ts';
import { MasterPort } from '../control-plane-config.ts';
import { Failover } from '../failover.ts';
import type { JoinConfig } from '../join-config.ts';
import type { AgentConfig } from './config.ts';
import { HostPath } from './layout.ts';

const RELAY_PORT = 6445;
/** Nothing announces a renewed certificate. */
const RESYNC = 15 * SECOND;

/** The way to the API for everything on this host: a loopback port that leads to a master that works. */
export class ApiRelay {
  readonly url = httpsUrl(LOOPBACK, RELAY_PORT);
  readonly #join: JoinConfig;
  readonly #log: Log;
  readonly #signal: AbortSignal;
  readonly #failover: Failover;

  constructor({ join, controlPlane }: AgentConfig, log: Log, signal: AbortSignal) {
    this.#join = { ...join, masters: [...(join.masters ?? []), ...(controlPlane ? [controlPlane.address] : [])] };
    this.#log = log;
    this.#signal = signal;
    this.#failover = new Failover({ servers: () => this.#servers(), ca: join.ca, log, signal });
  }

  async run(): Promise<void> {
    await this.listen(LOOPBACK, RELAY_PORT, this.#signal);
    await Promise.all([this.#failover.run(), this.#followMasters()]);
  }

  async listen(host: string, port: number, signal: AbortSignal): Promise<void> {
    const server = createServer((client) => this.#failover.relay(client));
    await once(server.listen({ host, port, signal }), 'listening');
    server.on('error', (error) => this.#log.error(messageOf(error)));
  }

  /** Every host that is, or once was, a master. */
  async masters(): Promise<string[]> {
    return [...new Set((await this.#servers()).map(hostOf))];
  }

  async #servers(): Promise<string[]> {
    const { server, masters = [] } = this.#join;
    const remembered = (await readJson<string[]>(HostPath.masters)) ?? [];
    return [server, ...[...masters, ...remembered].map((host) => httpsUrl(host, MasterPort.api))];
  }

  /** Keeps the masters' addresses on disk, since those that this host joined by may be gone when it next boots. */
  async #followMasters(): Promise<void> {
    while (!this.#signal.aborted) {
      const pem = await readText(HostPath.clientPem);
      if (pem) await scoped(this.#signal, undefined, (scope) => this.#watchAs(pem, scope));
      else await pause(100, this.#signal);
    }
  }

  async #watchAs(pem: string, signal: AbortSignal): Promise<void> {
    const client = new Client({ server: this.url, ca: this.#join.ca, cert: pem, key: pem }, { signal });
    const nodes = new Informer(client, Nodes, { labelSelector: Label.master });
    const bell = new Bell();
    nodes.subscribe(bell.ring);
    void nodes.run(signal);
    let saved: string[] = [];
    while (!signal.aborted && pem === (await readText(HostPath.clientPem))) {
      const masters = nodes.list().flatMap(internalAddress).sort();
      try {
        if (masters.length > 0 && !sameJson(masters, saved)) await writeJson(HostPath.masters, masters);
        saved = masters;
      } catch (error) {
        this.#log.error(`cannot remember the masters: ${messageOf(error)}`);
      }
      await bell.wait(RESYNC, signal);
    }
  }
}

function internalAddress({ status }: Node): string[] {
  const found = status?.addresses?.find(({ type }) => type === 'InternalIP');
  return found ? [found.address] : [];
}
