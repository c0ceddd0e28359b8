// Stands in for ironic-inspector, which Debian's Ironic asks for what a ramdisk has reported.
import { Hono } from 'hono';
import { IRONICS, Port, SERVICES } from './layout.ts';

async function macsOf(uuid) {
  const answers = Object.values(IRONICS).map(async ({ url, username, password }) => {
    const headers = {
      authorization: `Basic ${btoa(`${username}:${password}`)}`,
      'x-openstack-ironic-api-version': '1.82',
    };
    const { ports = [] } = await (await fetch(`${url}/v1/ports?node=${uuid}`, { headers })).json();
    return ports.map(({ address }) => address);
  });
  return (await Promise.all(answers)).flat();
}

export function inspectorService() {
  const app = new Hono({ strict: false });
  const runs = new Map();
  const links = [{ rel: 'self', href: `http://${SERVICES}:${Port.inspector}/v1` }];
  const versions = [{ id: '1.18', status: 'CURRENT', min_version: '1.0', version: '1.18', links }];
  app.on('GET', ['/', '/v1'], (c) => c.json({ versions }));
  app.post('/v1/introspection/:uuid', async (c) => {
    runs.set(c.req.param('uuid'), { macs: await macsOf(c.req.param('uuid')) });
    return c.json({}, 202);
  });
  app.post('/v1/introspection/:uuid/abort', (c) => c.json({ aborted: runs.delete(c.req.param('uuid')) }, 202));
  app.get('/v1/introspection/:uuid', (c) =>
    c.json({ finished: Boolean(runs.get(c.req.param('uuid'))?.data), error: null }),
  );
  app.get('/v1/introspection/:uuid/data', (c) => c.json(runs.get(c.req.param('uuid')).data));
  app.post('/v1/continue', async (c) => {
    const data = await c.req.json();
    for (const run of runs.values()) if (run.macs.includes(data.inventory.boot.pxe_interface)) run.data = data;
    return c.json({});
  });
  return app;
}
