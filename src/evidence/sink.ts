import type { CiRecord } from './ci/ci-record.ts';

import type { EtcdMemberFact } from '../health/snapshot.ts';

/** What every reader feeds. The order of calls matters only in that a later word on an object replaces an earlier one. */
export interface EvidenceSink {
  /** Takes JUnit and intervals files. Without it they are text. */
  readonly ci?: CiRecord;
  /**
   * One Kubernetes object, not a list, with its `apiVersion` and `kind`. `source` is `file:line` or an API path.
   * Of other kinds than the rules' own only bad conditions are read, and a malformed object goes under `unchecked`.
   */
  object(object: unknown, source: string): void;
  /** Free text: a paste, a log or a bug report. */
  text(text: string, file: string): void;
  /** The kind (`Node`) was listed in full, so the absence of an object means something. */
  listed(kind: string, namespace?: string): void;
  /** When the input was captured. Of several times, the latest counts. */
  capturedAt(ms: number): void;
  /** Something that could not be read, as a phrase for the report. */
  unchecked(what: string): void;
  /** What a master's agent says of a voting member of etcd. */
  etcdMember(fact: EtcdMemberFact): void;
  /** The API server is down, or refuses the credentials. */
  unreachable(server: string, reason: string): void;
}
