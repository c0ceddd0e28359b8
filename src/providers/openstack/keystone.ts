import * as z from 'zod';
import { Exit, SlipwayError } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';
import { type Auth, type Credentials, usesApplicationCredential } from './credentials.ts';
import { type Call, type Http, parseReply } from './http.ts';

export type Service = 'compute' | 'network' | 'image';

const endpoint = z.object({ interface: z.string(), region: z.string().nullish(), url: z.string() });
const tokenReply = z.object({
  token: z.object({
    issued_at: z.string(),
    expires_at: z.string(),
    project: z.object({ id: z.string() }),
    catalog: z.array(z.object({ type: z.string(), endpoints: z.array(endpoint) })),
  }),
});

export interface Login {
  readonly token: string;
  /** By this machine's clock, which need not agree with the cloud's. */
  readonly renewAt: number;
  /** How far the cloud's clock is ahead of this machine's, at the least. */
  readonly clockLead: number;
  readonly projectID: string;
  readonly region: string;
  /** Where each service is, without a version. */
  readonly roots: Readonly<Record<Service, string>>;
}

/** Catalogs and users give addresses with a version and a project, with only the version, or with neither. */
function rootOf(url: string): string {
  return url.replace(/\/+$/, '').replace(/\/v\d(\.\d+)?(\/[^/]+)?$/, '');
}

function domainOf(auth: Auth, of: 'user' | 'project'): object {
  const [id, name] = [auth[`${of}_domain_id`], auth[`${of}_domain_name`]];
  if (id ?? name) return id ? { id } : { name };
  return auth.domain_name && !auth.domain_id ? { name: auth.domain_name } : { id: auth.domain_id ?? 'default' };
}

function proofOf(credentials: Credentials): object {
  const { auth } = credentials;
  const user = auth.user_id ? { id: auth.user_id } : { name: auth.username, domain: domainOf(auth, 'user') };
  if (usesApplicationCredential(credentials)) {
    const { application_credential_id: id, application_credential_name: name } = auth;
    const application_credential = { ...(id ? { id } : { name, user }), secret: auth.application_credential_secret };
    // It is bound to its project, and Keystone refuses it any scope.
    return { identity: { methods: ['application_credential'], application_credential } };
  }
  const project = auth.project_id
    ? { id: auth.project_id }
    : { name: auth.project_name, domain: domainOf(auth, 'project') };
  return {
    identity: { methods: ['password'], password: { user: { ...user, password: auth.password } } },
    scope: { project },
  };
}

function badCatalog(message: string): SlipwayError {
  return new SlipwayError('OpenStackCatalog', printable(message), {
    exit: Exit.badConfig,
    remedy: 'Set region_name and interface in clouds.yaml to what "openstack catalog list" shows.',
  });
}

function locate(
  credentials: Credentials,
  catalog: z.output<typeof tokenReply>['token']['catalog'],
): Pick<Login, 'region' | 'roots'> {
  const { region_name, interface: side = 'public' } = credentials;
  const endpointsOf = (service: Service): z.output<typeof endpoint>[] =>
    catalog.filter(({ type }) => type === service).flatMap(({ endpoints }) => endpoints);
  const regions = [...new Set(endpointsOf('compute').map(({ region }) => region ?? ''))];
  if (!region_name && regions.length > 1) throw badCatalog(`the cloud has several regions: ${regions.join(', ')}`);
  const region = region_name ?? regions[0] ?? '';

  const root = (service: Service): string => {
    const offered = endpointsOf(service);
    const url =
      credentials[`${service}_endpoint_override`] ??
      offered.find((one) => one.interface === side && (one.region ?? '') === region)?.url;
    if (url) return rootOf(url);
    const others = offered.map((one) => `${one.interface} in ${one.region}`).join(', ') || 'none';
    throw badCatalog(`the catalog has no ${side} ${service} endpoint in region "${region}"; it has ${others}`);
  };
  return { region, roots: { compute: root('compute'), network: root('network'), image: root('image') } };
}

export async function logIn(http: Http, credentials: Credentials): Promise<Login> {
  const { auth } = credentials;
  const byPassword = !usesApplicationCredential(credentials);
  const call: Call = {
    service: 'Keystone',
    purpose: byPassword
      ? `log in user ${auth.username ?? auth.user_id} to project ${auth.project_name ?? auth.project_id}`
      : 'log in with the application credential',
    method: 'POST',
    url: `${rootOf(auth.auth_url)}/v3/auth/tokens`,
    body: { auth: proofOf(credentials) },
    secret: byPassword ? auth.password : auth.application_credential_secret,
  };
  const { headers, body } = await http.send(call);
  const { issued_at, expires_at, project, catalog } = parseReply(call, body, tokenReply).token;
  const [now, issued] = [Date.now(), Date.parse(issued_at)];
  return {
    token: String(headers['x-subject-token']),
    // Nova goes on using a token while it builds a server, so one that is near its end will not do.
    renewAt: now + (Date.parse(expires_at) - issued) / 2,
    clockLead: issued - now,
    projectID: project.id,
    ...locate(credentials, catalog),
  };
}
