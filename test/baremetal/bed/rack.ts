// The bed's own services, in one process on its network: the servers, their Redfish BMCs, the inspector and the files.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { serve } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { attachLab } from './attach.ts';
import { inspectorService } from './inspector.ts';
import { addChassisRoutes } from './ipmi.ts';
import { NETWORKS, Port, SERVERS, SERVICES } from './layout.ts';
import { redfishService } from './redfish.ts';
import { Server } from './server.ts';

const lab = attachLab(JSON.parse(process.argv[2]));
for (const network of NETWORKS) await lab.addNetwork(network);
const servers = new Map(SERVERS.map((server) => [server.name, new Server(lab, server)]));
const serverOf = (c) => servers.get(c.req.param('name'));

const rack = new Hono({ strict: false });
addChassisRoutes(rack, servers);
rack.get('/agent/:name/v1/commands', (c) => c.json({ commands: serverOf(c).agent.commands }));
rack.post('/agent/:name/v1/commands', async (c) => c.json(await serverOf(c).agent.command(await c.req.json())));
rack.get('/servers/:name', (c) => c.json(serverOf(c)));
rack.post('/servers/:name/reset', (c) =>
  serverOf(c)
    .reset()
    .then(() => c.json(serverOf(c))),
);
rack.post('/servers/:name/:action', (c) => {
  serverOf(c).isHeld = c.req.param('action') === 'hold';
  return c.json(serverOf(c));
});

const listen = (port, { fetch }, options) => serve({ fetch, hostname: SERVICES, port, ...options });
const [cert, key] = ['tls.crt', 'tls.key'].map((file) => readFileSync(join(lab.root, file)));
listen(Port.files, new Hono().use(serveStatic({ root: join(lab.root, 'www') })));
listen(Port.inspector, inspectorService());
listen(Port.redfish, redfishService(servers));
listen(Port.secureRedfish, redfishService(servers), { createServer, serverOptions: { cert, key } });
listen(Port.rack, rack);
