// The writes that a machine cannot do without, made directly. They are the floors of the scale benchmarks.
import { kit, namespace } from './bare-cluster.mjs';

const { Csrs, Leases, Machines, Nodes, Secrets } = kit;

export const template = {
  metadata: {
    labels: {
      'machine.openshift.io/cluster-api-cluster': 'bench',
      'machine.openshift.io/cluster-api-machine-role': 'worker',
      'machine.openshift.io/cluster-api-machineset': 'bench',
    },
  },
  spec: { providerSpec: { value: { kind: 'LocalProviderSpec', fault: 'never-joins' } } },
};

export function readyNode(name, providerID) {
  return { metadata: { name }, spec: { providerID }, status: { conditions: [{ type: 'Ready', status: 'True' }] } };
}

export function rawWrites(client) {
  const setStatus = (name, status) => client.patch(Machines, { namespace, name }, { status }, 'status');
  return {
    async provision(name) {
      const metadata = { ...template.metadata, namespace, name, finalizers: ['machine.machine.openshift.io'] };
      await client.create(Machines, { ...template, metadata });
      await client.patch(Machines, metadata, { spec: { providerID: `bench:///${name}` } });
      return setStatus(name, { phase: 'Provisioned', addresses: [{ type: 'InternalDNS', address: name }] });
    },
    async link({ metadata: { name }, spec }) {
      await client.create(Nodes, readyNode(name, spec.providerID));
      const annotations = { 'machine.openshift.io/machine': `${namespace}/${name}` };
      await client.patch(Nodes, { name }, { metadata: { annotations } });
      await setStatus(name, { phase: 'Running', nodeRef: { kind: 'Node', name } });
    },
    async remove(name) {
      await client.delete(Machines, { namespace, name });
      await client.patch(Nodes, { name }, { spec: { unschedulable: true } });
      await setStatus(name, { phase: 'Deleting' });
      await client.delete(Nodes, { name });
      await client.patch(Machines, { namespace, name }, { metadata: { finalizers: null } });
    },
  };
}

const SIGNERS = { client: 'kubernetes.io/kube-apiserver-client-kubelet', server: 'kubernetes.io/kubelet-serving' };

/**
 * The 17 writes by which a machine joins a whole cluster: the five above and its Node; its token, made and ended; two
 * certificates, each asked for, approved and issued; its Lease, its pod subnet and the end of its not-ready taint.
 * One administrator makes them all, with one ready-made request and certificate.
 */
export function rawJoin(client, certificate) {
  const raw = rawWrites(client);
  const { request } = kit.createRequest({ name: 'system:node:bench', groups: ['system:nodes'] });
  async function certify(name, use) {
    const spec = { signerName: SIGNERS[use], usages: ['digital signature', `${use} auth`], request: btoa(request) };
    const csr = await client.create(Csrs, { metadata: { name: `${name}-${use}` }, spec });
    const conditions = [{ type: 'Approved', status: 'True' }];
    const approved = await client.update(Csrs, { ...csr, status: { conditions } }, 'approval');
    await client.update(
      Csrs,
      { ...approved, status: { ...approved.status, certificate: btoa(certificate) } },
      'status',
    );
  }
  return async (name, index) => {
    const machine = await raw.provision(name);
    const token = { namespace: 'kube-system', name };
    await client.create(Secrets, { metadata: token, stringData: { token: name } });
    await certify(name, 'client');
    await raw.link(machine);
    await client.create(Leases, { metadata: { namespace: 'kube-node-lease', name }, spec: { holderIdentity: name } });
    await client.patch(Nodes, { name }, { spec: { podCIDRs: [`10.${index >> 8}.${index & 255}.0/24`] } });
    await client.patch(Nodes, { name }, { spec: { taints: null } });
    await certify(name, 'server');
    await client.delete(Secrets, token);
  };
}
