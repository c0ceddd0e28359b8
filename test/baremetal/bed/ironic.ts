// Debian's Ironic in one process, on SQLite.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { FILES, IRONICS, Port, SERVICES } from './layout.ts';

const PYTHON = '/usr/bin/python3';
const HTPASSWD = 'import bcrypt, sys; print(bcrypt.hashpw(sys.stdin.buffer.read(), bcrypt.gensalt(4)).decode())';
/** These BMCs switch at once, so Ironic is spared its pauses of a second: after an order, and between IPMI commands. */
const SERVE = `import ironic.cmd
from oslo_service.loopingcall import BackOffLoopingCall as Call
start = Call.start
Call.start = lambda self, initial_delay=None, **rest: start(self, **rest)
from ironic.common import service
from ironic.cmd.singleprocess import main
prepare = service.prepare_service
def prepare_unpaced(*args, **named):
    prepare(*args, **named)
    from ironic.drivers.modules import ipmitool
    ipmitool.LAST_CMD_TIME = type('Forgetful', (dict,), {'get': lambda *_: 0})()
service.prepare_service = prepare_unpaced
main()`;

/** ipmi_sim does not say which cipher suites it has, and ipmitool would wait to hear that before each command. */
const IPMITOOL = '#!/bin/sh\nexec /usr/bin/ipmitool -C 3 "$@"\n';

function settings(root, folder, { port, url, username }) {
  const within = (...names) => Object.fromEntries(names.map((name) => [name, join(folder, name)]));
  const interfaces = {
    boot: 'ipxe,redfish-virtual-media',
    deploy: 'direct,ramdisk',
    inspect: 'no-inspect,inspector,redfish',
    power: 'ipmitool,redfish',
    management: 'ipmitool,redfish',
    network: 'noop',
    vendor: 'no-vendor',
    bios: 'no-bios',
    raid: 'no-raid',
  };
  return {
    DEFAULT: {
      rpc_transport: 'none',
      host: 'localhost',
      my_ip: SERVICES,
      auth_strategy: username ? 'http_basic' : 'noauth',
      http_basic_auth_user_file: join(folder, 'htpasswd'),
      enabled_hardware_types: 'ipmi,redfish',
      ...Object.fromEntries(Object.entries(interfaces).map(([kind, names]) => [`enabled_${kind}_interfaces`, names])),
      state_path: folder,
      tempdir: folder,
    },
    api: { host_ip: SERVICES, port, enable_ssl_api: Boolean(username), api_workers: 1, max_limit: 3 },
    ssl: { cert_file: join(root, 'tls.crt'), key_file: join(root, 'tls.key') },
    database: { connection: `sqlite:///${join(folder, 'ironic.db')}`, sqlite_synchronous: false },
    dhcp: { dhcp_provider: 'none' },
    service_catalog: { auth_type: 'none', endpoint_override: url },
    conductor: {
      deploy_kernel: `${FILES}/kernel`,
      deploy_ramdisk: `${FILES}/ramdisk`,
      bootloader: `${FILES}/esp.img`,
      sync_power_state_interval: 10,
      disable_deep_image_inspection: true,
    },
    agent: {
      deploy_logs_collect: 'never',
      post_deploy_get_power_state_retry_interval: 1,
      image_download_source: 'http',
    },
    deploy: { http_url: FILES, http_root: join(root, 'www'), ...within('iso_master_path') },
    pxe: within('tftp_root', 'tftp_master_path', 'images_path', 'instance_master_path'),
    inspector: { endpoint_override: `http://${SERVICES}:${Port.inspector}`, status_check_period: 1 },
    ipmi: { min_command_interval: 1, command_retry_timeout: 3 },
    redfish: { use_swift: false, connection_attempts: 1, auth_type: 'basic' },
  };
}

export async function startIronic(lab, name) {
  const [folder, ironic] = [join(lab.root, name), IRONICS[name]];
  const file = join(folder, 'ironic.conf');
  mkdirSync(join(folder, 'tftp_root'), { recursive: true });
  const lines = Object.entries(settings(lab.root, folder, ironic)).flatMap(([section, values]) => [
    `[${section}]`,
    ...Object.entries(values).map((pair) => pair.join('=')),
  ]);
  writeFileSync(file, lines.join('\n'));
  if (ironic.username) {
    const { stdout } = await execa(PYTHON, ['-c', HTPASSWD], { input: ironic.password });
    writeFileSync(join(folder, 'htpasswd'), `${ironic.username}:${stdout}\n`);
  }
  await lab.run(PYTHON, ['-c', 'from ironic.cmd.dbsync import main; main()', '--config-file', file, 'create_schema']);
  writeFileSync(join(folder, 'ipmitool'), IPMITOOL, { mode: 0o755 });
  await lab.serve(`ironic-${name}`, PYTHON, ['-c', SERVE, '--config-file', file], {
    PATH: `${folder}:${process.env.PATH}`,
  });
}
