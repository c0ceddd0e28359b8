// The tests' own way to the services. It shares nothing with the client that they test.

const ROOTS = { keystone: '/v3', nova: '/v2.1', neutron: '/v2.0', glance: '/v2' };

/** Logs in as the user of that name, whose project and password have the same name. `ports` are on loopback. */
export async function openApi(ports, name = 'admin') {
  const urlOf = (service, path) => `http://127.0.0.1:${ports[service]}${ROOTS[service]}/${path}`;
  let login;

  async function logIn() {
    const named = { name, domain: { id: 'default' } };
    const identity = { methods: ['password'], password: { user: { ...named, password: name } } };
    const response = await fetch(urlOf('keystone', 'auth/tokens'), {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ auth: { identity, scope: { project: named } } }),
    });
    const { token } = await response.json();
    login = { secret: response.headers.get('x-subject-token'), renewAt: Date.now() + 1_800_000, ...token };
  }

  async function call(service, method, path, body, headers) {
    if (Date.now() > login.renewAt) await logIn();
    const response = await fetch(urlOf(service, path), {
      method,
      headers: {
        'x-auth-token': login.secret,
        'content-type': 'application/json',
        'openstack-api-version': 'compute 2.60',
        ...headers,
      },
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`, { cause: response.status });
    return text && JSON.parse(text);
  }

  async function list(service, path, query = {}) {
    const page = await call(service, 'GET', `${path}?${new URLSearchParams(query)}`);
    const [key, items] = Object.entries(page).find(([found]) => !found.endsWith('_links'));
    const more = page[`${key}_links`]?.some(({ rel }) => rel === 'next');
    return more ? [...items, ...(await list(service, path, { ...query, marker: items.at(-1).id }))] : items;
  }

  /** `key` is the singular that goes around the fields. */
  async function create(service, key, fields) {
    return (await call(service, 'POST', `${key.replaceAll('_', '-')}s`, { [key]: fields }))[key];
  }

  async function network(networkName, cidr, fields) {
    const made = await create('neutron', 'network', { name: networkName, ...fields });
    const subnet = await create('neutron', 'subnet', { name: networkName, network_id: made.id, ip_version: 4, cidr });
    return { id: made.id, subnetID: subnet.id };
  }

  await logIn();
  return { name, projectID: login.project.id, userID: login.user.id, call, list, create, network };
}
