import type { Manifest } from '../api/meta.ts';
import type { Client } from '../kube/client.ts';
import type { Connection } from '../kube/connection.ts';
import type { ClusterRecord } from './directory.ts';

export interface Launched {
  readonly connection: Connection;
  /** Set if the whole cluster has just been restarted. */
  readonly startedAt?: number;
  /** The record, if the launch has added to it. */
  readonly record?: ClusterRecord;
  /** Objects to apply ahead of the manifests. */
  readonly objects?: readonly Manifest[];
}

/** The part of an install that depends on where the machines are. Each step is safe to repeat. */
export interface Platform {
  readonly timeout: number;
  /** Starts the first master unless it runs. */
  launch(binDir: string, deadline: AbortSignal): Promise<Launched>;
  /** With the manifests in, lets the machines that the cluster cannot make itself join. */
  admit(client: Client, signal: AbortSignal): Promise<void>;
  /** Runs `work`, and ends it at once with the cause if the cluster's own processes cannot run. */
  watch<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Runs once the cluster is complete. */
  finish?(client: Client): Promise<void>;
}
