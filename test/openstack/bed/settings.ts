// The services' configuration files. Pages are tiny, so that nearly every list takes several.

export const NETWORK = '192.0.2.0/24';
export const ADDRESS = '192.0.2.1';
export const PORTS = { keystone: 5000, placement: 8778, glance: 9292, neutron: 9696, nova: 8774 };
export const AUTH_URL = `http://${ADDRESS}:${PORTS.keystone}`;

export const EXTERNAL = { name: 'external', cidr: '203.0.113.0/24' };
/** Only servers of this image get a host. Those of `blank` exist in Nova alone. */
export const BOOTING_IMAGE = 'cloud-image';

const admin = {
  auth_type: 'password',
  auth_url: `${AUTH_URL}/v3`,
  username: 'admin',
  password: 'admin',
  project_name: 'admin',
  user_domain_id: 'default',
  project_domain_id: 'default',
};

function sections(dir, paste) {
  const database = (name) => ({ connection: `sqlite:///${dir}/${name}.db` });
  const keys = { key_repository: `${dir}/keys` };
  const common = { keystone_authtoken: admin, oslo_concurrency: { lock_path: `${dir}/locks` } };
  return {
    keystone: {
      database: database('keystone'),
      fernet_tokens: keys,
      fernet_receipts: keys,
      credential: keys,
      identity: { password_hash_rounds: 4 },
      cache: { enabled: true, backend: 'dogpile.cache.memory' },
    },
    placement: { ...common, placement_database: { ...database('placement'), sync_on_startup: true } },
    glance: {
      ...common,
      DEFAULT: { bind_host: ADDRESS, workers: 0, enabled_backends: 'file:file', api_limit_max: 2 },
      database: database('glance'),
      glance_store: { default_backend: 'file' },
      file: { filesystem_store_datadir: `${dir}/images` },
      os_glance_staging_store: { filesystem_store_datadir: `${dir}/staging` },
      os_glance_tasks_store: { filesystem_store_datadir: `${dir}/tasks` },
      paste_deploy: { flavor: 'keystone', config_file: paste },
    },
    neutron: {
      ...common,
      DEFAULT: {
        bind_host: ADDRESS,
        transport_url: 'fake:/',
        core_plugin: 'ml2',
        service_plugins: 'router',
        // A new title would wipe out the mark by which the lab finds its processes.
        setproctitle: 'off',
        api_workers: 0,
        rpc_workers: 0,
        rpc_state_report_workers: 0,
        api_paste_config: paste,
        state_path: dir,
        dhcp_agent_notification: false,
        notify_nova_on_port_status_changes: false,
        pagination_max_limit: 5,
      },
      database: database('neutron'),
      ml2: {
        type_drivers: 'local,vxlan',
        tenant_network_types: 'vxlan',
        extension_drivers: 'port_security',
        mechanism_drivers: 'test',
      },
      ml2_type_vxlan: { vni_ranges: '1:500' },
      nova: admin,
    },
    nova: {
      ...common,
      DEFAULT: {
        host: 'hypervisor',
        osapi_compute_listen: ADDRESS,
        my_ip: ADDRESS,
        enabled_apis: 'osapi_compute',
        transport_url: 'fake:/',
        state_path: dir,
        compute_driver: 'fake.FakeDriver',
        // The one hypervisor must not count as down when the machine is busy.
        service_down_time: 3600,
        report_interval: 600,
      },
      api: { max_limit: 3 },
      api_database: database('nova-api'),
      database: database('nova'),
      wsgi: { api_paste_config: paste },
      vnc: { enabled: false },
      notifications: { notification_format: 'unversioned' },
      placement: admin,
      neutron: admin,
    },
  };
}

/** The text of each service's file, by the service's name. */
export function configFiles(dir, paste) {
  const section = ([name, values]) => [`[${name}]`, ...Object.entries(values).map((entry) => entry.join(' = '))];
  return Object.entries(sections(dir, paste)).map(([name, file]) => [
    name,
    `${Object.entries(file).flatMap(section).join('\n')}\n`,
  ]);
}
