// The API cannot tell of a process that does not start, so the hosts that are starting are asked.
import pMap from 'p-map';
import { failuresOnHost } from '../../providers/ssh/scripts.ts';
import { SECOND } from '../../system/duration.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { pause, scoped } from '../../system/waiting.ts';
import { HOPELESS } from '../platform-watch.ts';
import { PARALLEL } from './check-hosts.ts';
import type { Host } from './host.ts';

const INQUIRY_PERIOD = 20 * SECOND;

export type StartingHost = Pick<Host, 'nodeName' | 'role' | 'ssh'>;

async function refuseFailing({ nodeName, role, ssh }: StartingHost, signal: AbortSignal): Promise<void> {
  const failure = (await failuresOnHost(ssh, signal).catch(() => [])).find(({ count }) => count >= HOPELESS);
  if (!failure) return;
  throw new SlipwayError(
    'HostProcessFailed',
    `on ${nodeName}, ${failure.name} does not stay up: it ${failure.message}`,
    {
      exit: role === 'master' ? Exit.bootstrap : Exit.machinesMissing,
      remedy: `Its log is ${failure.logFile} on that host.`,
    },
  );
}

/** Runs `work`, and ends it with the cause if a process does not stay up on one of the hosts. */
export function inquiring<T>(
  hosts: ReadonlySet<StartingHost>,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  return scoped(outer, undefined, (signal) => {
    const working = work(signal);
    const inquire = async (): Promise<T> => {
      for (await pause(INQUIRY_PERIOD, signal); !signal.aborted; await pause(INQUIRY_PERIOD, signal)) {
        await pMap(hosts, (host) => refuseFailing(host, signal), PARALLEL);
      }
      return working;
    };
    return Promise.race([working, inquire()]);
  });
}
