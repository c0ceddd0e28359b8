import { MACHINE_NAMESPACE } from '../../api/names.ts';
import { MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census } from '../census.ts';
import { citeAll, type Finding, refs, target, type Urgency } from '../finding.ts';
import type { Situation } from '../situation.ts';
import type { HostFact } from '../snapshot.ts';
import { explained, subject } from '../wording.ts';

const BMC_ADVICE = 'Check the BMC address and credentials, and that the cluster can reach the BMC.';
const BOOT_ADVICE =
  "Watch the host's console: it must boot the agent (DHCP and PXE, or virtual media) and reach the provisioning service.";

const BUSY = /^(registering|inspecting|preparing|provisioning|deprovisioning|deleting|match profile|powering off.*)$/;

function adviceFor({ state, error = '', outage }: HostFact): string {
  if (outage && !error) return 'Check that Ironic runs, and that Secret ironic has its address and login.';
  if (/^(spec\.|annotation |Ironic needs )/.test(error))
    return 'Correct that setting; the host then goes on by itself.';
  if (/checksum/i.test(error)) return "Check the image's URL and checksum.";
  return /regist|power|bmc|credential|ipmi|redfish/i.test(`${state} ${error}`) ? BMC_ADVICE : BOOT_ADVICE;
}

/** A host gets its first state as soon as the bare-metal operator sees it. */
function urgencyOf({ error, state, since, created }: HostFact, situation: Situation): Urgency {
  const unseen = state === '' && !situation.clock.within(created, 5 * MINUTE);
  return error || unseen ? 'act' : situation.joinUrgency(since ?? created);
}

export function hostFindings(situation: Situation, census: Census): Finding[] {
  const troubled = situation.snapshot.hosts
    .filter(({ state, error }) => error || state === '' || BUSY.test(state ?? ''))
    .map((host) => ({
      host,
      urgency: urgencyOf(host, situation),
    }));
  const groups = groupBy(troubled, ({ host, urgency }) => `${host.state} ${urgency} ${Boolean(host.error)}`);
  return [...groups.values()].map((group) => {
    const [{ host, urgency }] = group;
    const hosts = group.map((one) => one.host);
    const state = host.state ? ` (${host.state})` : '';
    const verb = host.error
      ? `has an error${state}|have an error${state}`
      : `is still ${host.state || 'without a state'}|are still ${host.state || 'without a state'}`;
    return {
      code: host.error ? 'HostError' : 'HostNotProvisioned',
      urgency,
      message: explained(subject('BareMetalHost', hosts, verb), ...hosts.map(({ error, outage }) => error ?? outage)),
      remedy: `${adviceFor(host)} Details: oc describe bmh ${target(host, MACHINE_NAMESPACE)}`,
      objects: refs('BareMetalHost', hosts),
      evidence: citeAll(hosts, (one) =>
        [`${one.name}: ${one.state}${situation.clock.lasting(one.since)}`, one.error, one.waiting]
          .filter(Boolean)
          .join('. '),
      ),
      breaks: ['hosts', ...census.lossOf([{ role: 'worker' }])],
    };
  });
}
