import type { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';

/** The part of an install that depends on where the machines are. Each step is safe to repeat. */
export interface Platform {
  readonly timeout: number;
  /** Starts the first master unless it runs. `startedAt` is set if that has just restarted the whole cluster. */
  launch(binDir: string): Promise<{ connection: Connection; startedAt?: number }>;
  /** With the manifests in, lets the machines that the cluster cannot make itself join. */
  admit(client: Client, signal: AbortSignal): Promise<void>;
  /** Runs `work`, and ends it at once with the cause if the cluster's own processes cannot run. */
  watch<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Runs once the cluster is complete. */
  finish?(client: Client): Promise<void>;
}
