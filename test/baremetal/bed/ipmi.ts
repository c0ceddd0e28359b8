// OpenIPMI's simulator as a server's BMC. Its hook passes each chassis command on to the rack.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BMC_LOGIN, Port, SERVICES } from './layout.ts';

const COMMANDS = `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02 persist_sdr
mc_enable 0x20
`;

export function startIpmi(lab, { name, ipmiAddress }) {
  const folder = join(lab.root, `ipmi-${name}`);
  const [hook, lan, commands] = ['hook', 'lan.conf', 'sim.emu'].map((file) => join(folder, file));
  mkdirSync(folder);
  const url = `http://${SERVICES}:${Port.rack}/chassis/${name}/$1/$2?value=$3`;
  writeFileSync(hook, `#!/bin/sh\nexec curl -sf --noproxy '*' "${url}"\n`, { mode: 0o755 });
  writeFileSync(commands, COMMANDS);
  writeFileSync(
    lan,
    `name "${name}"
set_working_mc 0x20
startlan 1
addr ${ipmiAddress} 6230
priv_limit admin
allowed_auths_admin md5
guid ${'a'.repeat(32)}
endlan
chassis_control "${hook}"
user 2 true "${BMC_LOGIN.username}" "${BMC_LOGIN.password}" admin 10 md5
`,
  );
  return lab.serve(`ipmi-${name}`, 'ipmi_sim', ['-c', lan, '-f', commands, '-s', folder, '-n']);
}

export function addChassisRoutes(app, servers) {
  app.get('/chassis/:name/:verb/:what', async (c) => {
    const [server, value] = [servers.get(c.req.param('name')), c.req.query('value')];
    const command = `${c.req.param('verb')} ${c.req.param('what')}`;
    if (command === 'get power') return c.text(`power:${Number(server.isOn)}\n`);
    if (command === 'get boot') return c.text(`boot:${server.bootDevice === 'Pxe' ? 'pxe' : 'default'}\n`);
    if (command === 'set boot') server.bootDevice = value === 'pxe' ? 'Pxe' : 'Hdd';
    else if (command === 'set power' && value === '1') server.powerOn();
    else await server.powerOff();
    if (command === 'set reset') server.powerOn();
    return c.text('');
  });
}
