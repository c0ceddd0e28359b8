import { citeCondition, type Finding, holds, refs, target } from '../finding.ts';
import type { Situation } from '../situation.ts';
import { explained } from '../wording.ts';

/** A health check that holds back means that nothing will heal by itself. */
export function healthCheckFindings({ snapshot, phase }: Situation): Finding[] {
  return snapshot.healthChecks
    .filter((check) => holds(check, 'RemediationAllowed', 'False'))
    .map((check) => ({
      code: 'RemediationHeldBack',
      // Machines that are only starting count against the limit too.
      urgency: phase !== 'installing' && snapshot.nodes.some((node) => !holds(node, 'Ready')) ? 'act' : 'note',
      message: explained(
        `MachineHealthCheck ${check.name} replaces no Machine`,
        check.conditions.RemediationAllowed?.message,
      ),
      remedy: `So many at once suggests one shared cause, such as power or network. Cure that, delete the Machines by hand, or raise maxUnhealthy: oc edit mhc ${target(check)}`,
      objects: refs('MachineHealthCheck', [check]),
      evidence: [citeCondition(check, 'RemediationAllowed')],
    }));
}
