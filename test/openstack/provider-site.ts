import { dump } from 'js-yaml';
import { manifestOf } from '../../src/api/meta.ts';
import { MACHINE_NAMESPACE } from '../../src/api/names.ts';
import { ConfigMaps, Namespaces, Secrets } from '../../src/api/resources.ts';
import { loneMachine } from '../../src/install/manifests.ts';
import { openStackProvider } from '../../src/providers/openstack/provider.ts';
import { pause } from '../../src/system/waiting.ts';
import { startApiServer } from '../support/api-server.ts';
import { cloudEntry } from './bed/projects.ts';
import { Front } from './front.ts';
import { newProject, planCluster } from './project.ts';

export const token = async () => 'abcdef.0123456789abcdef';

export async function removed(provider, machine) {
  while (!(await provider.delete(machine))) await pause(300);
}

/** A project that the installer has prepared, and a bare API server to which it has handed over. */
export async function providerSite() {
  const [project, usual, api] = await Promise.all([newProject(), Front.open(), startApiServer()]);
  const { client } = api;
  await project.setQuota({ nova: { instances: -1, cores: -1, ram: -1 } });
  const cluster = planCluster(project);
  const cloud = cluster.open(usual);
  const [secret, settings] = await cloud.handOver();
  await client.apply(Namespaces, manifestOf(Namespaces, { name: MACHINE_NAMESPACE }));
  await client.apply(ConfigMaps, settings);

  function giveCredentials(user, front = usual) {
    const clouds = dump({ clouds: { openstack: cloudEntry(user.name, front.authUrl) } });
    return client.apply(Secrets, { ...secret, data: { 'clouds.yaml': btoa(clouds) } });
  }

  return {
    project,
    giveCredentials,
    /** A provider as a restarted operator has it. */
    async open(front) {
      await (front ? giveCredentials(project, front) : client.apply(Secrets, secret));
      return openStackProvider({ client, userData: (hostname) => `#cloud-config\nhostname: ${hostname}\n` });
    },
    machine(name, role = 'worker', fields = {}) {
      const machine = loneMachine(cluster.record, role, name, cloud);
      Object.assign(machine.spec.providerSpec.value, fields);
      return machine;
    },
    stop: () => Promise.all([api.stop(), usual.close()]),
  };
}
