// What the installer leaves in the cluster for the provider.
import * as z from 'zod';
import { type Manifest, manifestOf } from '../../api/meta.ts';
import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { ConfigMaps, Secrets } from '../../api/resources.ts';
import type { Client } from '../../kube/client.ts';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { badCredentials, type Credentials, cloudsText, readCloudEntry } from './credentials.ts';
import type { Login } from './keystone.ts';

export const CREDENTIALS = { namespace: MACHINE_NAMESPACE, name: 'openstack-cloud-credentials' } as const;
/** The one cloud in that Secret's clouds.yaml. */
export const CLOUD_NAME = 'openstack';
const SITE = { namespace: MACHINE_NAMESPACE, name: 'openstack-cluster' } as const;

const siteSchema = z.object({
  infraID: z.string(),
  projectID: z.string(),
  region: z.string(),
  /** The machine network. A host's address on it is its Node's. */
  networkID: z.string(),
  subnetID: z.string(),
  apiVIP: z.string(),
  podNetwork: z.string(),
});
/** Where in the cloud a cluster is. */
export type Site = z.output<typeof siteSchema>;
export type Project = Pick<Site, 'projectID' | 'region'>;

/** Seen from another project, all of a cluster's servers would seem to have been deleted. */
export function requireProject({ projectID, region }: Project, login: Login): void {
  if (login.projectID === projectID && login.region === region) return;
  throw new SlipwayError(
    'OtherProject',
    `the credentials are for project ${login.projectID} in region ${login.region}, but the cluster is in project ${projectID} in region ${region}`,
    { exit: Exit.badConfig, remedy: "Give the credentials of the cluster's project." },
  );
}

export function siteObjects(site: Site, { ca, ...entry }: Credentials): Manifest[] {
  const files = { 'clouds.yaml': cloudsText(CLOUD_NAME, entry), ...(ca ? { cacert: ca } : {}) };
  const data = Object.entries(files).map(([key, content]) => [key, Buffer.from(content).toString('base64')]);
  return [
    manifestOf(Secrets, CREDENTIALS, { data: Object.fromEntries(data) }),
    manifestOf(ConfigMaps, SITE, { data: site }),
  ];
}

export async function readSite(client: Client): Promise<Site> {
  const { data } = siteSchema.safeParse((await client.get(ConfigMaps, SITE))?.data);
  if (data) return data;
  throw new Error(`ConfigMap ${SITE.name} is missing or incomplete; run slipway create cluster again to restore it`);
}

export async function readCredentials(client: Client): Promise<Credentials> {
  const file = `Secret ${CREDENTIALS.name}`;
  const { data = {} } = (await client.get(Secrets, CREDENTIALS)) ?? {};
  const [content, ca] = [data['clouds.yaml'], data.cacert].map(
    (value) => value && Buffer.from(value, 'base64').toString(),
  );
  if (!content) throw badCredentials(file, '', 'it is missing, or has no key clouds.yaml');
  const { cacert, ...entry } = readCloudEntry(CLOUD_NAME, { file, content });
  if (cacert && !ca)
    throw badCredentials(file, 'cacert', "no file is read; put the authority under the Secret's key cacert");
  return { ...entry, ca: ca || undefined };
}
