import { type Check, type Operator, working } from '../runtime/operator.ts';
import { controlPlaneMachineSetController } from './controller.ts';
import { watchControlPlane } from './masters.ts';
import { standingOf } from './rollout.ts';
import { PERMISSIONS } from './permissions.ts';

/** The alarm for a lost master needs no set: hosts that Slipway cannot replace can still be missed. */
const mastersCheck: Check = {
  name: 'Masters',
  setup: (context) => {
    const read = watchControlPlane(context);
    return () => {
      const plane = read();
      if (plane.places.length >= 3) return standingOf(plane, Date.now());
      return working('NoQuorumToKeep', 'With fewer than three masters there is no quorum to watch over');
    };
  },
};

export function controlPlaneMachineSetOperator(): Operator {
  return {
    name: 'control-plane-machine-set',
    permissions: PERMISSIONS,
    manifests: [],
    controllers: [controlPlaneMachineSetController],
    checks: [mastersCheck],
  };
}
