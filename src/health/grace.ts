// When an unready master is somebody's problem. A reboot is not; a master that stays down, or a majority, is.
import { formatDuration, MINUTE } from '../system/duration.ts';

export interface Grace {
  /** For a node that said it would reboot. */
  readonly planned: number;
  readonly unplanned: number;
}

export const GRACE: Grace = { planned: 20 * MINUTE, unplanned: 5 * MINUTE };

export interface Master {
  readonly name: string;
  readonly ready: boolean;
  /** When its present spell of trouble began. A Node that has never been Ready has none, and so no grace. */
  readonly troubledSince?: number;
  readonly planned: boolean;
}

export interface Availability {
  /** How many of the control plane's places have no master that is ready or excused. */
  readonly unavailable: number;
  readonly message: string;
  /** When a grace ends, if one is running. */
  readonly changesAt?: number;
}

/**
 * The start of a master's spell of trouble, given the one on record. The spell ends only once the Node has been
 * Ready for a whole grace, so flapping does not restart the clock.
 */
export function troubleStart(
  recorded: number | undefined,
  node: { ready: boolean; since: number },
  grace: Grace,
  now: number,
): number | undefined {
  if (!node.ready) return recorded ?? node.since;
  return now - node.since < grace.unplanned ? recorded : undefined;
}

/** Each place holds the masters of one index: none, one, or one and its replacement. */
export function availability(places: readonly (readonly Master[])[], grace: Grace, now: number): Availability {
  const down = places.filter((masters) => !masters.some(({ ready }) => ready));
  const names = (of: typeof places): string =>
    of.map((masters) => masters.map(({ name }) => name).join(' and ') || 'a master with no Machine').join(', ');
  const missing = (of: typeof places, why: string): Availability => ({
    unavailable: of.length,
    message: `Missing ${of.length} available replica(s): ${names(of)}${why}`,
  });
  if (down.length === 0) return { unavailable: 0, message: 'Every master is Ready' };
  if (down.length * 2 > places.length) return missing(down, '; a majority gets no grace');

  const allowance = ({ planned }: Master): number => (planned ? grace.planned : grace.unplanned);
  const graceEnd = (masters: readonly Master[]): number =>
    Math.max(...masters.map((master) => (master.troubledSince ?? -Infinity) + allowance(master)));
  const overdue = down.filter((masters) => graceEnd(masters) <= now);
  const running = down.map(graceEnd).filter((end) => end > now);
  const changesAt = running.length > 0 ? Math.min(...running) : undefined;
  if (overdue.length > 0) return { ...missing(overdue, ''), changesAt };
  const longest = formatDuration(Math.max(...down.flat().map(allowance)));
  return {
    unavailable: 0,
    message: `Not Ready, but within the ${longest} allowed for a reboot: ${names(down)}`,
    changesAt,
  };
}
