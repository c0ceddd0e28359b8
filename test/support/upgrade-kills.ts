// Kills the command, the leading operator and a host at each stage of one update.
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { annotationOf, Config, Handover } from '../../src/api/node-updates.ts';
import { injectFault } from '../../src/install/fault.ts';
import { REVISION } from '../../src/release/releases.ts';
import { listFolder } from '../../src/system/files.ts';
import { slipway } from './cli.ts';
import { listNodes, NEW, UPGRADE } from './upgrade.ts';

const QUICK = { interval: 20, timeout: 150_000 };

const awaits = (asked, done) => (node) => ![undefined, annotationOf(node, done)].includes(annotationOf(node, asked));
const taking = (part) => awaits(Handover.desired(part), Handover.current(part));

/** Whether a Node is in the middle of each stage. */
export const Stage = {
  verification: awaits(Handover.offer, Handover.answered),
  backup: taking('etcd'),
  apiServer: taking('kube-apiserver'),
  controllerManager: taking('kube-controller-manager'),
  drain: (node) => annotationOf(node, Config.desiredDrain)?.startsWith('drain-'),
  kubelet: (node) => annotationOf(node, Config.state) === 'Rebooting',
};

export class Saboteur {
  #cluster;
  #client;
  #leader;
  #command;
  #reboots = Promise.resolve();

  /** `leader` gives the process id of the leading operator, if it runs. `options` are those of the first command. */
  constructor(cluster, client, leader, options) {
    this.#cluster = cluster;
    this.#client = client;
    this.#leader = leader;
    this.#start(options);
    onTestFinished(() => this.#command.kill('SIGKILL'));
  }

  #start(options = []) {
    this.#command = slipway([...UPGRADE, '--timeout', '8m', '--dir', this.#cluster.dir, ...options]);
  }

  /** Waits for a moment of the update, but not once the command has given up. */
  async #until(moment) {
    let found;
    await vi.waitUntil(async () => (found = await moment()) || this.#command.exitCode !== null, QUICK);
    if (!found) throw new Error(`the command ended by itself:\n${(await this.#command).all}`);
    return found;
  }

  /** As a user would, it runs the command again. */
  async killCommand() {
    this.#command.kill('SIGKILL');
    await this.#command;
    this.#start();
  }

  /** The command has two stages of its own: it makes the release's folder, and takes a backup. Gives what is left unfinished of the first. */
  async killBeforeRequest() {
    const { dir } = this.#cluster;
    const release = join(dir, 'state', 'platform', 'releases', `${NEW}-${REVISION}`);
    const unfinished = (names) => names.filter((name) => name.includes('partial-'));
    for (const folder of [release, join(dir, 'backups')]) {
      await this.#until(async () => unfinished(await listFolder(folder)).length > 0);
      await this.killCommand();
    }
    return unfinished(await listFolder(release));
  }

  /** Strikes once a host of the role is in the stage. That host comes back by itself. */
  async strikeAt(stage, role) {
    const { metadata } = await this.#until(async () =>
      (await listNodes(this.#client, role).catch(() => [])).find(stage),
    );
    const leader = await this.#leader();
    if (leader) process.kill(leader, 'SIGKILL');
    const reboot = injectFault(this.#cluster.dir, 'reboot', metadata.name, new AbortController().signal);
    this.#reboots = Promise.all([this.#reboots, reboot]);
    await this.killCommand();
  }

  async outcome() {
    await this.#reboots;
    return this.#command;
  }
}
