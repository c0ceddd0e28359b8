import type { Labels } from '../../api/meta.ts';
import type { SshTarget } from '../../providers/ssh/shell.ts';
import type { Role } from '../plan.ts';

/** One of the user's hosts, as the cluster knows it. */
export interface Host {
  readonly nodeName: string;
  readonly role: Role;
  readonly address: string;
  readonly labels?: Labels;
  /** Whether the inventory wants it cordoned or uncordoned, if it says. */
  readonly schedulable?: boolean;
  /** It shares its kernel with other hosts. */
  readonly shared: boolean;
  readonly ssh: SshTarget;
}
