import type { BareMetalHost } from '../../api/baremetal.ts';
import { HOST_FINALIZER, HostAnnotation, HostState, isIn, stateOf } from '../../api/host-state.ts';
import { keyOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE as namespace } from '../../api/names.ts';
import { BareMetalHosts, Secrets } from '../../api/resources.ts';
import { annotate } from '../../kube/annotate.ts';
import type { Controller, Environment, Outcome } from '../../kube/controller.ts';
import { recordEvent } from '../../kube/events.ts';
import type { Informer } from '../../kube/informer.ts';
import { writeStatus } from '../../kube/write-status.ts';
import { consumerOf } from '../../providers/baremetal/claims.ts';
import { secretsOf } from '../../providers/baremetal/host-secrets.ts';
import { annotationOn } from '../../providers/baremetal/host-settings.ts';
import { activityOf, camelCase, Halt, withOutage } from '../../providers/baremetal/host-status.ts';
import { IRONIC_SECRET } from '../../providers/baremetal/ironic/secret.ts';
import { type Provisioner, ProvisionerUnavailable } from '../../providers/baremetal/provisioner.ts';
import { type Surroundings, stepHost } from '../../providers/baremetal/step.ts';
import { followIronic, hostsOf, secretsBesideHosts } from './provisioner.ts';

const BUSY = [HostState.inspecting, HostState.provisioning, HostState.deprovisioning];

const byName = (host: BareMetalHost): (string | undefined)[] => [host.metadata.name, consumerOf(host)];

function byLoad(host: BareMetalHost): string[] {
  const reason = host.status && activityOf(host.status)?.reason;
  if (reason === Halt.delayed) return ['delayed'];
  return isIn(host, ...BUSY) && reason === camelCase(stateOf(host)) ? ['busy'] : [];
}

function announce(environment: Environment, before: BareMetalHost, after: BareMetalHost): void {
  const { errorCount = 0, errorType = '', errorMessage = '' } = after.status ?? {};
  if (errorCount > (before.status?.errorCount ?? 0))
    recordEvent(environment, after, { type: 'Warning', reason: camelCase(errorType), message: errorMessage });
  const state = stateOf(after);
  if (state !== stateOf(before))
    recordEvent(environment, after, { type: 'Normal', reason: camelCase(state), message: `The host is ${state}` });
}

/** Takes one step, and stores what came of it. */
async function advance(
  environment: Environment,
  hosts: Informer<BareMetalHost>,
  found: BareMetalHost,
  surroundings: Surroundings,
): Promise<Outcome> {
  const { client } = environment;
  const withFinalizers = async ({ metadata }: BareMetalHost, finalizers: string[]): Promise<BareMetalHost> => {
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, finalizers } };
    return hosts.assume(await client.patch(BareMetalHosts, metadata, patch));
  };
  const { finalizers = [], deletionTimestamp } = found.metadata;
  const isHeld = finalizers.includes(HOST_FINALIZER);
  if (deletionTimestamp && !isHeld) return undefined;
  const host = isHeld ? found : await withFinalizers(found, [...finalizers, HOST_FINALIZER]);

  const { status, spent, after, isGone } = await stepHost(host, surroundings).catch(async (error: unknown) => {
    if (error instanceof ProvisionerUnavailable && host.status)
      await writeStatus(client, hosts, host, withOutage(host.status, error.message, Date.now()));
    throw error;
  });
  if (isGone) {
    await withFinalizers(
      host,
      finalizers.filter((name) => name !== HOST_FINALIZER),
    );
    return undefined;
  }
  const written = await writeStatus(client, hosts, host, status);
  announce(environment, host, written);
  if (spent) await annotate(client, hosts, written, { [spent]: null });
  return after === undefined ? undefined : { after };
}

/** The only writer of a host's status. Without `simulated` it drives the Ironic that the cluster's Secret names. */
export function hostController(simulated: Provisioner | undefined): Controller {
  return {
    name: 'BareMetalHost',
    // A pass may wait a minute for a BMC that does not answer.
    concurrency: 32,
    setup: (context) => {
      const { client, cache, watch, enqueue, signal } = context;
      const hosts = watch(hostsOf(cache));
      const keys = (found: readonly BareMetalHost[]): string[] => found.map(({ metadata }) => keyOf(metadata));
      const secrets = watch(secretsBesideHosts(cache), ({ metadata: { name } }) =>
        keys(name === IRONIC_SECRET.name ? hosts.list() : hosts.find(secretsOf, name)),
      );
      hosts.subscribe((after, before) => {
        const isBusy = (host: BareMetalHost | undefined): boolean => host !== undefined && byLoad(host)[0] === 'busy';
        if (isBusy(before) && !isBusy(after)) keys(hosts.find(byLoad, 'delayed')).forEach(enqueue);
      });
      simulated?.watch?.((name) => keys(hosts.find(byName, name)).forEach(enqueue), signal);
      const ironic = followIronic(secrets, signal);
      /** Hosts that have been let in, and whose status does not show it yet. */
      const admitted = new Set<string>();

      return async (key) => {
        const [host, provisioner] = [hosts.get(key), simulated ?? ironic()];
        if (!host || !provisioner || annotationOn(host, HostAnnotation.paused) !== undefined) return undefined;
        const surroundings: Surroundings = {
          provisioner,
          now: Date.now,
          // The Secret may have been made a moment before the host, so only the server can say that there is none.
          secret: async (name) => secrets.get(keyOf({ namespace, name })) ?? client.get(Secrets, { namespace, name }),
          admit: () => {
            const hasRoom = new Set([...admitted, ...keys(hosts.find(byLoad, 'busy'))]).size < provisioner.capacity;
            if (hasRoom) admitted.add(key);
            return hasRoom;
          },
        };
        return advance(context, hosts, host, surroundings).finally(() => admitted.delete(key));
      };
    },
  };
}
