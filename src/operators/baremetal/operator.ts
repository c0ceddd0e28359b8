import type { Provisioner } from '../../providers/baremetal/provisioner.ts';
import { type Check, type Operator, working } from '../runtime/operator.ts';
import { hostController } from './host-controller.ts';
import { PERMISSIONS } from './permissions.ts';
import { hostsOf, ironicIn, secretsBesideHosts } from './provisioner.ts';

/** Says whether hosts can be managed at all. A host's own trouble is in its status, where the report finds it. */
function provisionerCheck(isSimulated: boolean): Check {
  return {
    name: 'Provisioner',
    setup: ({ cache, watch }) => {
      const [hosts, secrets] = [watch(hostsOf(cache)), watch(secretsBesideHosts(cache))];
      return () => {
        if (hosts.list().length === 0) return working('NoHosts', 'No BareMetalHost exists');
        if (isSimulated) return working('Simulated', 'BareMetalHosts are simulated, and no BMC is contacted');
        const ironic = ironicIn(secrets);
        if (typeof ironic !== 'string') return working('Ironic', `Hosts are managed through Ironic at ${ironic.url}`);
        const message = `BareMetalHosts are not managed: ${ironic}`;
        return { ...working('NoIronic', message), degraded: { status: true, reason: 'NoIronic', message } };
      };
    },
  };
}

export function bareMetalOperator(simulated: Provisioner | undefined): Operator {
  return {
    name: 'baremetal',
    permissions: PERMISSIONS,
    manifests: [],
    controllers: [hostController(simulated)],
    checks: [provisionerCheck(simulated !== undefined)],
  };
}
