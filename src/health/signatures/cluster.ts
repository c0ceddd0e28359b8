import type { Signature } from './signature.ts';

/** Errors of a cluster that exists. */
export const CLUSTER_SIGNATURES: readonly Signature[] = [
  {
    code: 'DrainBlocked',
    pattern:
      /violate the pod'?s disruption budget|failed to drain node|error when evicting pod|unable to drain node|drain did not complete/i,
    headline: 'A drain is blocked',
    remedy:
      'Act if it persists: give the workload another replica or relax its disruption budget. Find it with: oc get pdb -A',
    breaks: ['drain', 'pools'],
  },
];
