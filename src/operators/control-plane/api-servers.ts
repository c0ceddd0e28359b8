import type { Machine } from '../../api/machine.ts';
import { Nodes } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import type { Connection } from '../../kube/connection.ts';
import { failedChecks } from '../../kube/ready.ts';
import { askAny, requireReady } from '../../node/control-plane/call.ts';
import { MasterPort } from '../../node/control-plane-config.ts';
import { SECOND } from '../../system/duration.ts';
import { httpsUrl } from '../../system/urls.ts';
import { machinesOf } from '../machine-api/join-tokens.ts';
import { type Check, working } from '../runtime/operator.ts';

const PERIOD = { settled: 10 * SECOND, changing: SECOND };

/** Clients fail over, so the API answers while a master's own server is broken. This asks each one. */
export function apiServersCheck(connection: Connection): Check {
  return {
    name: 'Servers',
    setup: ({ cache, watch, signal }) => {
      const machines = watch(machinesOf(cache));
      const nodes = cache.informer(Nodes);
      const ask = (host: string): Promise<void> =>
        requireReady({ ...connection, server: httpsUrl(host, MasterPort.api) }, signal);
      const troubleOf = ({ metadata, status }: Machine): Promise<string[]> => {
        const addresses = nodes.get(status?.nodeRef?.name ?? '')?.status?.addresses ?? status?.addresses ?? [];
        const hosts = addresses.filter(({ type }) => type === 'InternalIP').map(({ address }) => address);
        return askAny(hosts, ask).then(
          () => [],
          (error: unknown) => [
            `the API server on ${metadata.name} is not ready: ${failedChecks(error) || 'it has no address'}`,
          ],
        );
      };
      return async () => {
        const masters = machines
          .list()
          .filter((machine) => roleOf(machine) === 'master' && !machine.metadata.deletionTimestamp);
        const troubles = (await Promise.all(masters.map(troubleOf))).flat();
        const fine = working('Ready', `${masters.length - troubles.length} of ${masters.length} API servers are ready`);
        if (troubles.length === 0) return { ...fine, after: PERIOD.settled };
        const finding = { status: true, reason: 'NotReady', message: troubles.join('\n') };
        return { ...fine, progressing: finding, degraded: finding, after: PERIOD.changing };
      };
    },
  };
}
