import { clusterTag } from '../../providers/openstack/ownership.ts';
import { CLOUD_NAME, CREDENTIALS } from '../../providers/openstack/site.ts';
import type { WrittenSpec } from '../../providers/openstack/spec.ts';
import type { Role } from '../plan.ts';
import { type Blueprint, nameOf } from './settings.ts';

/** It is written before the cloud is asked anything, so it finds the cluster's own resources by name and tag. */
export function providerSpecFor(blueprint: Blueprint, role: Role): WrittenSpec {
  const { infraID, image, machines, pools } = blueprint;
  const { flavor, zone, networkIDs, securityGroupIDs, rootVolume } = pools[role];
  const tag = clusterTag(infraID);
  const subnet = machines?.subnet ?? { name: nameOf(blueprint, 'nodes'), tags: tag };
  return {
    apiVersion: 'machine.openshift.io/v1alpha1',
    kind: 'OpenstackProviderSpec',
    cloudName: CLOUD_NAME,
    cloudsSecret: CREDENTIALS,
    flavor,
    ...(rootVolume ? { rootVolume: { ...rootVolume, sourceUUID: image } } : { image }),
    availabilityZone: zone,
    networks: [
      { filter: machines?.network, subnets: [{ filter: subnet }] },
      ...networkIDs.map((uuid) => ({ uuid, noAllowedAddressPairs: true })),
    ],
    securityGroups: [
      { name: nameOf(blueprint, role), filter: { tags: tag } },
      ...securityGroupIDs.map((uuid) => ({ uuid })),
    ],
    serverGroupName: nameOf(blueprint, role),
    tags: [tag],
  };
}
