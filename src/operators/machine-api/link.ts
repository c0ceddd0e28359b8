// Which Node is a Machine's: by providerID, then by any shared InternalIP, then by host name.
import type { Address, Node } from '../../api/core.ts';
import type { Machine } from '../../api/machine.ts';
import { canonicalName } from '../../api/machine-state.ts';
import type { Index, Store } from '../../kube/store.ts';
import { canonicalAddress } from '../../system/cidr.ts';

export type Link =
  | { readonly node: Node }
  | {
      readonly node?: undefined;
      readonly reason: 'NoNode' | 'NodeMissing' | 'AmbiguousNode' | 'ProviderIDMismatch';
      readonly message: string;
    };

/** Kinds of evidence, strongest first. Each starts the keys that it gives. */
const RANKS = ['providerID', 'InternalIP', 'host name'] as const;

function keysOf(providerID: string | undefined, addresses: readonly Address[] = []): string[] {
  const keys = addresses.flatMap(({ type, address }) => {
    if (type === 'InternalIP') return `InternalIP ${canonicalAddress(address)}`;
    return type === 'Hostname' || type === 'InternalDNS' ? `host name ${canonicalName(address)}` : [];
  });
  return providerID ? [`providerID ${providerID}`, ...keys] : keys;
}

export const nodeKeys = ({ metadata, spec, status }: Node): string[] => [
  ...keysOf(spec?.providerID, status?.addresses),
  `host name ${canonicalName(metadata.name)}`,
];
export const machineKeys = ({ spec, status }: Machine): string[] => keysOf(spec?.providerID, status?.addresses);
export const machinesByNode: Index<Machine> = ({ status }) => [status?.nodeRef?.name];

function conflicts(machine: Machine, node: Node): boolean {
  return Boolean(machine.spec?.providerID && node.spec?.providerID && machine.spec.providerID !== node.spec.providerID);
}

function lookUp<T extends Machine | Node>(
  store: Pick<Store<T>, 'find'>,
  index: Index<T>,
  keys: readonly string[],
  rank: string,
): T[] {
  return [...new Set(keys.filter((key) => key.startsWith(rank)).flatMap((key) => store.find(index, key)))];
}

const namesOf = (objects: readonly (Machine | Node)[]): string =>
  objects
    .map(({ metadata }) => metadata.name)
    .sort()
    .join(', ');

/** A link is made only where the best evidence points from this Machine to one Node, and from that Node to no other Machine. */
export function findLink(
  machine: Machine,
  nodes: Pick<Store<Node>, 'get' | 'find'>,
  machines: Pick<Store<Machine>, 'find'>,
): Link {
  const isOther = ({ metadata }: Machine): boolean => metadata.name !== machine.metadata.name;
  const linkedName = machine.status?.nodeRef?.name;
  if (linkedName !== undefined) {
    const node = nodes.get(linkedName);
    if (node && !conflicts(machine, node)) return { node };
    return node ? mismatch(machine, node) : { reason: 'NodeMissing', message: `Node ${linkedName} has been deleted` };
  }

  let refusal: Link | undefined;
  for (const [strength, rank] of RANKS.entries()) {
    const found = lookUp(nodes, nodeKeys, machineKeys(machine), rank);
    const candidates = found.filter((node) => !conflicts(machine, node));
    const [node] = candidates;
    if (!node) {
      refusal ??= found[0] && mismatch(machine, found[0]);
    } else if (candidates.length > 1) {
      refusal ??= { reason: 'AmbiguousNode', message: `Nodes ${namesOf(candidates)} all share its ${rank}` };
    } else {
      const claimants = RANKS.slice(0, strength + 1).flatMap((better) =>
        lookUp(machines, machineKeys, nodeKeys(node), better),
      );
      const unlinked = claimants.filter((other) => !other.status?.nodeRef && !conflicts(other, node));
      const rivals = [...new Set([...machines.find(machinesByNode, node.metadata.name), ...unlinked])].filter(isOther);
      if (rivals.length === 0) return { node };
      refusal ??= {
        reason: 'AmbiguousNode',
        message: `Node ${node.metadata.name} shares its ${rank}, but also matches Machine ${namesOf(rivals)}`,
      };
    }
  }
  return (
    refusal ?? { reason: 'NoNode', message: 'No Node has its providerID, any of its InternalIPs or its host name' }
  );
}

function mismatch(machine: Machine, node: Node): Link {
  return {
    reason: 'ProviderIDMismatch',
    message: `Node ${node.metadata.name} has its address or name, but providerID ${node.spec?.providerID} in place of ${machine.spec?.providerID}`,
  };
}
