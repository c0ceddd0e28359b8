// Nova's hypervisor here is a fake that boots nothing. For each active server this starts a lab host instead, from the
// user data that Nova was given and with the addresses that Neutron chose.
import { prefixOf } from '../../../src/system/cidr.ts';
import { pause } from '../../../src/system/waiting.ts';

async function boot(lab, admin, server) {
  const ports = await admin.list('neutron', 'ports', { device_id: server.id });
  const links = await Promise.all(
    ports.map(async ({ network_id, fixed_ips: [{ subnet_id, ip_address }] }) => {
      const { subnet } = await admin.call('neutron', 'GET', `subnets/${subnet_id}`);
      const routers = await admin.list('neutron', 'ports', { network_id, device_owner: 'network:router_interface' });
      return { address: `${ip_address}/${prefixOf(subnet.cidr)}`, isRouted: routers.length > 0 };
    }),
  );
  await lab.boot(server.name, {
    // Neutron lists ports by their random IDs, so a host cannot count on the order of its interfaces.
    addresses: links.map(({ address }) => address),
    gatewayOn: links.find(({ isRouted }) => isRouted)?.address,
    userData: Buffer.from(server['OS-EXT-SRV-ATTR:user_data'], 'base64').toString(),
  });
}

async function mapFloatingIPs(lab, admin, host) {
  for (const floating of await admin.list('neutron', 'floatingips', { project_id: host.tenant_id })) {
    if (floating.fixed_ip_address) await lab.nat(floating.floating_ip_address, floating.fixed_ip_address);
  }
}

/** While servers are being scheduled, a page can come short and without a link to the next. So a list is no proof. */
function isGone(admin, id) {
  return admin.call('nova', 'GET', `servers/${id}`).then(
    () => false,
    ({ cause }) => cause === 404,
  );
}

export async function runGuests(lab, admin, imageID, signal) {
  const hosts = new Map();

  async function follow() {
    const servers = await admin.list('nova', 'servers/detail', { all_tenants: true, image: imageID });
    for (const [id, { name }] of hosts) {
      if (servers.some((server) => server.id === id) || !(await isGone(admin, id))) continue;
      await lab.remove(name);
      hosts.delete(id);
    }
    for (const server of servers) {
      const before = hosts.get(server.id)?.status;
      if (server.status === before || (!before && server.status !== 'ACTIVE')) continue;
      console.log(`${new Date().toISOString()} ${server.name} is ${server.status}`);
      if (!before) await boot(lab, admin, server);
      else await (server.status === 'ACTIVE' ? lab.powerOn(server.name) : lab.powerOff(server.name));
      hosts.set(server.id, server);
      await mapFloatingIPs(lab, admin, server);
    }
  }

  for (; !signal.aborted; await pause(1000, signal)) await follow().catch(console.error);
}
