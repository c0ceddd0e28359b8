// A new host knows only its token. A master trades that for the release and for a config made from the host's Machine.
import { join } from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Machine } from '../../api/machine.ts';
import { keyOf } from '../../api/meta.ts';
import { Annotation, MACHINE_NAMESPACE } from '../../api/names.ts';
import { Machines, Secrets } from '../../api/resources.ts';
import { roleOf } from '../../api/roles.ts';
import { isStatus } from '../../kube/api-error.ts';
import { Client } from '../../kube/client.ts';
import { bearer } from '../../kube/connection.ts';
import type { AgentConfig } from '../../node/agent/config.ts';
import { listArchives } from '../../node/agent/image-loader.ts';
import { HostPath } from '../../node/agent/layout.ts';
import { withApi } from '../../node/control-plane/agent-routes.ts';
import { Forbidden, type Route } from '../../node/control-plane/agent-server.ts';
import { releaseRoute } from '../../node/control-plane/release-routes.ts';
import { completedRelease } from '../../release/completed.ts';
import { InRelease, releaseFolder, releasesOn } from '../../release/folder.ts';
import { SECOND } from '../../system/duration.ts';
import { readText } from '../../system/files.ts';
import { httpsUrl } from '../../system/urls.ts';
import { scoped } from '../../system/waiting.ts';
import { type HostsCluster, hostConfig, identityIn } from '../host-config.ts';
import { type Bundle, withBundle } from '../ssh/bundle.ts';
import { InstalledPath } from '../ssh/unit.ts';

type MasterConfig = AgentConfig & Required<Pick<AgentConfig, 'controlPlane' | 'cloud'>>;

const TOKEN = /^Bearer (([a-z\d]{6})\.[a-z\d]{16})$/;

/** The API server is the judge of a token. */
function requireValid({ join: { ca }, controlPlane }: MasterConfig, token: string, signal: AbortSignal): Promise<void> {
  const server = httpsUrl(controlPlane.address, controlPlane.apiPort);
  return scoped(signal, 5 * SECOND, async (scope) => {
    await new Client({ server, ca, headers: bearer(() => token) }, { signal: scope })
      .text('/api')
      .catch((error: unknown) => {
        throw isStatus(error, 401) ? new Forbidden('the join token is not valid, or no longer') : error;
      });
  });
}

async function clusterAndMachine(
  { join: own, controlPlane, cloud }: MasterConfig,
  tokenId: string,
  client: Client,
): Promise<{ cluster: HostsCluster; machine: Machine }> {
  const [secret, { items }, release = own.release] = await Promise.all([
    client.get(Secrets, { namespace: 'kube-system', name: `bootstrap-token-${tokenId}` }),
    client.list(Machines, { namespace: MACHINE_NAMESPACE }),
    completedRelease(client),
  ]);
  const machine = items.find(({ metadata }) => keyOf(metadata) === secret?.metadata.annotations?.[Annotation.machine]);
  if (!machine || machine.metadata.deletionTimestamp || machine.status?.nodeRef)
    throw new Forbidden('the token is not that of a Machine which has yet to join');
  const joined = items.filter((other) => roleOf(other) === 'master' && other.status?.nodeRef);
  const masterAddresses = [
    ...new Set([controlPlane.address, ...joined.flatMap(({ status }) => identityIn(status?.addresses)?.address ?? [])]),
  ];
  return { cluster: { ...own, ...controlPlane, release, masters: cloud.masters, masterAddresses, cloud }, machine };
}

/** This master has the release either as what it was made with, or from an update. */
async function contentsOf(own: MasterConfig, version: string): Promise<Pick<Bundle, 'binDir' | 'images'>> {
  const updated = (await releasesOn(HostPath.releases)).find((release) => release.version === version);
  if (version === own.join.release) return { binDir: HostPath.bin, images: await listArchives(HostPath.releaseImages) };
  if (!updated) throw new Error(`${own.join.nodeName} does not have release ${version}`);
  const folder = releaseFolder(HostPath.releases, updated);
  return { binDir: join(folder, InRelease.programs), images: await listArchives(join(folder, InRelease.images)) };
}

function streamOf(bundle: Bundle): Readable {
  const stream = new PassThrough();
  withBundle(bundle, HostPath.scratch, (archive) => pipeline(archive.read(), stream)).catch((error: Error) =>
    stream.destroy(error),
  );
  return stream;
}

/** The routes that a master adds where the cluster makes its own hosts. */
export function bundleRoutes({ controlPlane, cloud, ...rest }: AgentConfig, signal: AbortSignal): [string, Route][] {
  if (!controlPlane || !cloud) return [];
  const own = { ...rest, controlPlane, cloud };
  const bundle: Route = async ({ request, query }) => {
    const [, token, id] = TOKEN.exec(request.headers.authorization ?? '') ?? [];
    if (!token || !id) throw new Forbidden('this needs a join token');
    await requireValid(own, token, signal);
    const { cluster, machine } = await withApi({ config: controlPlane }, signal, (client) =>
      clusterAndMachine(own, id, client),
    );
    const identity = identityIn(machine.status?.addresses);
    if (!identity) throw new Error(`Machine ${machine.metadata.name} has no addresses yet`);
    const [isMaster, shared] = [roleOf(machine) === 'master', query.get('shared') === 'true'];
    return streamOf({
      clusterID: (await readText(InstalledPath.membership))?.trim() ?? '',
      config: hostConfig(cluster, { ...identity, providerID: machine.spec?.providerID, isMaster, shared, token }),
      ...(await contentsOf(own, cluster.release)),
    });
  };
  return [
    ['/bundle', bundle],
    ['/release', releaseRoute],
  ];
}
