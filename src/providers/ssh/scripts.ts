// What the installer does on a host. The scripts are fixed: whatever varies comes as an argument or on standard input.
import { HostPath, NODE_FOLDERS } from '../../node/agent/layout.ts';
import type { ServiceFailure } from '../../node/supervisor.ts';
import { type Archive, RECORD_SIZE } from './archive.ts';
import { START_COMMAND } from './bundle.ts';
import { forBulk, runScript, type SshTarget } from './shell.ts';
import { InstalledPath, SLIPWAY_ON_HOST, UNIT } from './unit.ts';

const unpackInto = (folder: string): string => `umask 022; tar -x -f - -C ${folder} --no-same-owner ${RECORD_SIZE}`;

const INCOMING = `${HostPath.releases}/.incoming`;

/** The host may be verifying or running an earlier copy, so each file takes its place whole, and only once it is on disk. */
const SHELVE = `set -e
rm -rf ${INCOMING}
mkdir -p ${INCOMING}
${unpackInto(INCOMING)}
find ${INCOMING} -type f -exec sync -d {} +
cp -Rlf ${INCOMING}${HostPath.releases}/. ${HostPath.releases}
rm -rf ${INCOMING}`;

/** A kubelet registers only when it starts, so a host that joins again has its processes restarted. */
const INSTALL = `set -e
${unpackInto('/')}
${InstalledPath.node} --version
if [ "$1" = again ]; then systemctl kill ${UNIT} || true; fi
${START_COMMAND}`;

/** The mark of membership goes last, so that this can be run again. */
const REMOVE = `set -e
[ "$(cat ${InstalledPath.membership} 2>/dev/null)" = "$1" ] || exit 0
if [ -e ${InstalledPath.enabled} ]; then
  systemctl stop ${UNIT}
  ${SLIPWAY_ON_HOST} agent-reset
  systemctl disable ${UNIT}
fi
rm -rf --one-file-system ${[...NODE_FOLDERS, InstalledPath.config, InstalledPath.unit].join(' ')}
systemctl daemon-reload
rm ${InstalledPath.membership}
rmdir /etc/slipway 2>/dev/null || true`;

const FAILURES = `
printf 'slipway:restarts=%s\\n' "$(systemctl show --value --property NRestarts ${UNIT})"
printf 'slipway:last=%s\\n' "$(tail -n 1 ${InstalledPath.log})"
printf 'slipway:failures=%s\\n' "$(cat ${HostPath.logs}/failures.json 2>/dev/null | tr -d '\\n')"`;

/** The archive holds release folders, by their paths on the host. */
export async function copyToHost(target: SshTarget, archive: Archive, signal: AbortSignal): Promise<void> {
  await runScript(await forBulk(target, signal), SHELVE, { input: archive, signal });
}

export async function installOnHost(
  target: SshTarget,
  bundle: Archive,
  again: boolean,
  signal: AbortSignal,
): Promise<void> {
  await runScript(await forBulk(target, signal), INSTALL, { args: [again ? 'again' : 'first'], input: bundle, signal });
}

/** Leaves alone a host that is not this cluster's. */
export async function removeFromHost(target: SshTarget, clusterID: string, signal: AbortSignal): Promise<void> {
  await runScript(target, REMOVE, { args: [clusterID], signal });
}

/** The processes that a host cannot keep running, its agent among them. */
export async function failuresOnHost(target: SshTarget, signal: AbortSignal): Promise<ServiceFailure[]> {
  const output = await runScript(target, FAILURES, { signal });
  const said = (key: string): string => new RegExp(`slipway:${key}=(.*)`).exec(output)?.[1] ?? '';
  // An agent that works logs JSON; one that ends says why in plain words.
  if (said('last') !== '' && !said('last').startsWith('{')) {
    return [
      {
        name: 'agent',
        count: Number(said('restarts')),
        message: `exited: ${said('last')}`,
        logFile: InstalledPath.log,
      },
    ];
  }
  return JSON.parse(said('failures') || '[]') as ServiceFailure[];
}
