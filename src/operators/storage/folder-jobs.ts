import type { Pod } from '../../api/core.ts';
import { keyOf } from '../../api/meta.ts';
import { Pods } from '../../api/resources.ts';
import type { Context } from '../../kube/controller.ts';
import type { Informer } from '../../kube/informer.ts';
import { PAUSE_IMAGE } from '../../node/images/names.ts';
import { folderOf, VOLUMES_FOLDER } from './rules.ts';

export const STORAGE_NAMESPACE = 'openshift-cluster-storage-operator';

const COMMANDS = {
  // Only the claim's pods can mount the folder, and they may run as any user.
  make: ['mkdir', '--parents', '--mode=0777'],
  remove: ['rm', '--recursive', '--force', '--one-file-system'],
};

/** Makes or removes volumes' folders, each with a short-lived pod on its node. A job is named by its volume. */
export class FolderJobs {
  readonly #action: keyof typeof COMMANDS;
  readonly #context: Context;
  readonly #pods: Informer<Pod>;

  /** A change to a job reconciles the name of its volume. */
  constructor(action: keyof typeof COMMANDS, context: Context) {
    this.#action = action;
    this.#context = context;
    const label = labelOf(action);
    const pods = context.cache.informer(Pods, { namespace: STORAGE_NAMESPACE, labelSelector: label });
    this.#pods = context.watch(pods, ({ metadata }) => [metadata.labels?.[label] ?? '']);
  }

  /** Starts the job unless it has been started, and says whether it is done. It throws while the job is failing. */
  async run(volume: string, node: string): Promise<boolean> {
    const pod = this.#find(volume);
    if (!pod) {
      this.#pods.assume(await this.#context.client.create(Pods, this.#pod(volume, node)));
      return false;
    }
    if (pod.spec.nodeName !== node || pod.status?.phase === 'Failed') {
      await this.end(volume);
      return false;
    }
    const { state, lastState } = pod.status?.containerStatuses?.[0] ?? {};
    if (state?.terminated?.exitCode === 0) return true;
    const stuck = /^Err|Error$/.test(state?.waiting?.reason ?? '') ? state?.waiting : undefined;
    const failure = state?.terminated ?? lastState?.terminated ?? stuck;
    if (!failure) return false;
    throw new Error(
      `cannot ${this.#action} ${folderOf(volume)} on node ${node}: ${(failure.message ?? failure.reason)?.trim()}`,
    );
  }

  /** Clears the job away, or calls it off. */
  async end(volume: string): Promise<void> {
    const pod = this.#find(volume);
    if (pod) await this.#context.client.delete(Pods, pod.metadata, 0);
  }

  #name(volume: string): { namespace: string; name: string } {
    return { namespace: STORAGE_NAMESPACE, name: `${this.#action}-${volume}` };
  }

  #find(volume: string): Pod | undefined {
    return this.#pods.get(keyOf(this.#name(volume)));
  }

  #pod(volume: string, nodeName: string): Pod {
    const capabilities = { drop: ['ALL'], add: ['DAC_OVERRIDE', 'FOWNER'] };
    const container = {
      name: this.#action,
      image: PAUSE_IMAGE,
      imagePullPolicy: 'Never',
      command: [...COMMANDS[this.#action], folderOf(volume)],
      terminationMessagePolicy: 'FallbackToLogsOnError',
      securityContext: { runAsUser: 0, runAsGroup: 0, allowPrivilegeEscalation: false, capabilities },
      volumeMounts: [{ name: 'volumes', mountPath: VOLUMES_FOLDER }],
    };
    const spec = {
      nodeName,
      restartPolicy: 'OnFailure',
      priorityClassName: 'system-node-critical',
      tolerations: [{ operator: 'Exists' }],
      // It uses no network, and this way needs none set up.
      hostNetwork: true,
      dnsPolicy: 'Default',
      automountServiceAccountToken: false,
      containers: [container],
      volumes: [{ name: 'volumes', hostPath: { path: VOLUMES_FOLDER, type: 'DirectoryOrCreate' } }],
    };
    return { metadata: { ...this.#name(volume), labels: { [labelOf(this.#action)]: volume } }, spec };
  }
}

function labelOf(action: string): string {
  return `slipway.io/${action}-volume`;
}
