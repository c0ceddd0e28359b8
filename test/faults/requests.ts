// What makes one request of the operators distinct from another: its place in the code, as far as the wire shows it.

const PATH = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/[^/]+\/(?=.))?([^/]+)(?:\/([^/]+))?(?:\/([^/]+))?$/;
/** Fields whose value, too, tells one step from another. */
const TELLING = /(phase|state|unschedulable)$/;

function fieldsOf(value, path = '') {
  if (value === null) return [`${path}=null`];
  if (Array.isArray(value)) return [value.length === 0 ? `${path}=[]` : path];
  if (typeof value !== 'object') return [TELLING.test(path) ? `${path}=${value}` : path];
  return Object.entries(value).flatMap(([key, inner]) =>
    key === 'resourceVersion' ? [] : fieldsOf(inner, key.split('/').at(-1)),
  );
}

function shapeOf({ method, headers }, body) {
  if (headers['content-type'] === 'application/merge-patch+json') return fieldsOf(JSON.parse(body)).sort().join();
  if (method !== 'PUT') return '';
  const { phase, history } = JSON.parse(body).status ?? {};
  return phase ?? history?.[0]?.state ?? '';
}

/** Gives the request's kind (`read`, `watch` or `write`), and a name that is the same for others like it. */
export function classify(request, body) {
  const { pathname, searchParams } = new URL(request.url, 'https://proxy');
  const [, plural = pathname, name, subresource] = PATH.exec(pathname) ?? [];
  const target = subresource ? `${plural}/${subresource}` : plural;
  if (searchParams.has('watch')) return { kind: 'watch', name: `WATCH ${target}` };
  if (request.method === 'GET') return { kind: 'read', name: `${name ? 'GET' : 'LIST'} ${target}` };
  return {
    kind: 'write',
    name: [request.method, target, 'by', operatorOf(request), shapeOf(request, body)].join(' ').trim(),
  };
}

export function operatorOf({ headers }) {
  return headers['impersonate-user']?.split(':').at(-1) ?? 'runtime';
}
