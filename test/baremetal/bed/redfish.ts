// As much of a Redfish service as Ironic uses: a system and a manager with virtual media for each server.
import { Hono } from 'hono';
import { basicAuth } from 'hono/basic-auth';
import { BMC_LOGIN } from './layout.ts';

const ROOT = '/redfish/v1';
const RESETS = ['On', 'ForceOff', 'GracefulShutdown', 'ForceRestart'];
const SLOTS = { Cd: ['CD', 'DVD'], Usb: ['USBStick'] };
const Status = { State: 'Enabled', Health: 'OK' };

const link = (path) => ({ '@odata.id': path });
const resource = (path, fields) => ({ ...link(path), Id: path.split('/').at(-1), Name: path, ...fields });
const collection = (path, ids) => resource(path, { Members: ids.map((id) => link(`${path}/${id}`)) });

function system(path, server) {
  return resource(path, {
    Manufacturer: 'Test bed',
    PowerState: server.isOn ? 'On' : 'Off',
    Boot: {
      BootSourceOverrideEnabled: 'Continuous',
      BootSourceOverrideTarget: server.bootDevice,
      BootSourceOverrideMode: server.bootMode,
      'BootSourceOverrideTarget@Redfish.AllowableValues': ['Pxe', 'Cd', 'Hdd'],
    },
    MemorySummary: { TotalSystemMemoryGiB: 16 },
    Processors: link(`${path}/Processors`),
    EthernetInterfaces: link(`${path}/EthernetInterfaces`),
    Links: { ManagedBy: [link(`${ROOT}/Managers/${server.name}`)] },
    Actions: { '#ComputerSystem.Reset': { target: `${path}/Reset`, 'ResetType@Redfish.AllowableValues': RESETS } },
    Status,
  });
}

function media(path, server, slot) {
  const action = (name) => ({ [`#VirtualMedia.${name}`]: { target: `${path}/${name}` } });
  return resource(path, {
    MediaTypes: SLOTS[slot],
    Image: server.media[slot] ?? '',
    Inserted: slot in server.media,
    Actions: { ...action('InsertMedia'), ...action('EjectMedia') },
  });
}

export function redfishService(servers) {
  const app = new Hono({ strict: false });
  const get = (route, answer) =>
    app.get(ROOT + route, (c) => {
      const server = servers.get(c.req.param('name'));
      return server ? c.json(answer(c.req.path, server, c.req.param('id'))) : c.json({}, 404);
    });
  const change = (method, route, act) =>
    app.on(method, ROOT + route, async (c) => {
      await act(servers.get(c.req.param('name')), await c.req.json().catch(() => ({})), c.req.param('id'));
      return c.body(null, 204);
    });

  const services = { RedfishVersion: '1.6.0', Systems: link(`${ROOT}/Systems`), Managers: link(`${ROOT}/Managers`) };
  app.get(ROOT, (c) => c.json(resource(ROOT, services)));
  app.use(basicAuth(BMC_LOGIN));
  get('/Systems/:name', system);
  get('/Systems/:name/Processors', (path) => collection(path, ['0']));
  get('/Systems/:name/Processors/0', (path) =>
    resource(path, { ProcessorArchitecture: 'x86', TotalThreads: 8, Status }),
  );
  get('/Systems/:name/EthernetInterfaces', (path) => collection(path, ['0', '1']));
  get('/Systems/:name/EthernetInterfaces/:id', (path, { nics }, id) =>
    resource(path, { MACAddress: nics[id].mac, Status }),
  );
  get('/Managers/:name', (path) => resource(path, { VirtualMedia: link(`${path}/Media`) }));
  get('/Managers/:name/Media', (path) => collection(path, Object.keys(SLOTS)));
  get('/Managers/:name/Media/:id', media);

  change('PATCH', '/Systems/:name', (server, { Boot = {} }) => {
    server.bootDevice = Boot.BootSourceOverrideTarget ?? server.bootDevice;
    server.bootMode = Boot.BootSourceOverrideMode ?? server.bootMode;
  });
  change('POST', '/Systems/:name/Reset', async (server, { ResetType }) => {
    if (ResetType !== 'On') await server.powerOff();
    if (ResetType === 'On' || ResetType === 'ForceRestart') server.powerOn();
  });
  change('POST', '/Managers/:name/Media/:id/InsertMedia', (server, { Image }, slot) => {
    server.media[slot] = Image;
  });
  change('POST', '/Managers/:name/Media/:id/EjectMedia', (server, _, slot) => delete server.media[slot]);
  return app;
}
