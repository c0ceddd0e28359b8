// What cloud-init is given on a new host. Any pod on that host may be able to read it, so it holds nothing that is of
// use once the host has joined. The scripts are fixed: whatever varies comes as a file or an argument.
import type { CloudSettings } from '../../node/agent/config.ts';
import { HostPath } from '../../node/agent/layout.ts';
import { CNI_FOLDERS, NODE_PROGRAMS, SYSTEM_PATH } from '../../node/agent/programs.ts';
import { SERVER_NAME } from '../../node/control-plane/agent-client.ts';
import { MasterPort } from '../../node/control-plane-config.ts';
import { START_COMMAND } from '../ssh/bundle.ts';

/** Where the first master waits for the installer. */
export const FOUNDING_PORT = 22_623;
const FOLDER = '/var/lib/slipway-boot';

/** Installs the container runtime from the host's distribution, unless the image has it. */
export const ENSURE_PACKAGES = `complete=
for folder in ${CNI_FOLDERS.join(' ')}; do [ -x "$folder/ptp" ] && complete=yes; done
for name in ${Object.keys(NODE_PROGRAMS).join(' ')}; do command -v "$name" >/dev/null || complete=; done
if [ -n "$complete" ]; then :
elif command -v apt-get >/dev/null; then
  apt="apt-get -qq -o DPkg::Lock::Timeout=600 -o Acquire::Retries=5"
  $apt update
  DEBIAN_FRONTEND=noninteractive $apt install --no-install-recommends containerd runc containernetworking-plugins nftables iptables iproute2
else
  dnf install -qy containerd runc containernetworking-plugins nftables iptables-nft iproute
fi`;

/** Prints whether the host shares its kernel with others. */
export const IS_SHARED = '[ -s /run/systemd/container ] && echo true || echo false';

/** `$1` is the masters' address. They answer once the provider has told the cluster of this host. */
const JOIN = `${ENSURE_PACKAGES}
until curl --silent --show-error --fail --noproxy '*' --connect-timeout 5 --speed-limit 1 --speed-time 60 \\
  --cacert ca.crt --header @authorization --resolve "${SERVER_NAME}:${MasterPort.agent}:$1" --output bundle.tar \\
  "https://${SERVER_NAME}:${MasterPort.agent}/bundle?shared=$(${IS_SHARED})"
do sleep 1; done
umask 022; tar -x -f bundle.tar -C / --no-same-owner
${START_COMMAND}`;

/** `$1` is the API's address, which this host borrows until its agent holds it. The image's own sshd is left alone. */
const FOUND = `device=$(ip -o -4 route get "$1" | sed -n 's/.* dev \\([^ ]*\\).*/\\1/p')
ip address replace "$1/32" dev "$device"
mkdir -p /run/sshd
"$(command -v sshd)" -f sshd_config
until [ -e ${HostPath.clientPem} ]; do sleep 1; done
kill "$(cat sshd.pid)"`;

const SSHD_CONFIG = `Port ${FOUNDING_PORT}
HostKey ${FOLDER}/host_key
AuthorizedKeysFile ${FOLDER}/authorized_keys
PidFile ${FOLDER}/sshd.pid
AuthenticationMethods publickey
AllowUsers root
DisableForwarding yes
StrictModes no
UsePAM yes
`;

type Site = Pick<CloudSettings, 'apiVIP' | 'sshKeys'>;

/** JSON is YAML too, and no name or key can break out of it. */
function cloudConfig(
  { apiVIP, sshKeys }: Site,
  hostname: string,
  script: string,
  files: Record<string, string>,
): string {
  const run = `set -e\nexport PATH=${SYSTEM_PATH}\ncd ${FOLDER}\n${script}\nrm -r ${FOLDER}\n`;
  const write_files = Object.entries({ ...files, run }).map(([name, content]) => ({
    path: `${FOLDER}/${name}`,
    permissions: '0600',
    content,
  }));
  const config = {
    hostname,
    ssh_authorized_keys: sshKeys.length > 0 ? sshKeys : undefined,
    write_files,
    runcmd: [['sh', `${FOLDER}/run`, apiVIP]],
  };
  return `#cloud-config\n${JSON.stringify(config, null, 1)}\n`;
}

export function joiningUserData(
  site: Site,
  { hostname, ca, token }: Record<'hostname' | 'ca' | 'token', string>,
): string {
  return cloudConfig(site, hostname, JOIN, { 'ca.crt': ca, authorization: `Authorization: Bearer ${token}\n` });
}

/** The first master has no cluster to ask, so it lets the installer in, and proves who it is with `hostKey`. */
export function foundingUserData(
  site: Site,
  { hostname, hostKey, installerKey }: Record<'hostname' | 'hostKey' | 'installerKey', string>,
): string {
  return cloudConfig(site, hostname, FOUND, {
    sshd_config: SSHD_CONFIG,
    host_key: hostKey,
    authorized_keys: installerKey,
  });
}
