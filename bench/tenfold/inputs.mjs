// Each writes an input of the given size under `home`, and gives its path.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { kit } from '../bare-cluster.mjs';

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const second = (index) => new Date(kit.NOW - 86_400_000 + index * 1000).toISOString();

export function write(home, name, content) {
  mkdirSync(dirname(join(home, name)), { recursive: true });
  writeFileSync(join(home, name), content);
  return join(home, name);
}

/** A tenth of its workers are in trouble, so that there is something to explain. */
export function capture(home, workers) {
  const cluster = new kit.Cluster({ workers });
  for (let index = 0; index < workers; index += 20) {
    cluster.unjoin(`worker-${index}`, { minutes: 60 });
    cluster.setCondition('Node', `worker-${index + 1}`, 'Ready', 'Unknown', { minutes: 30 });
  }
  for (const [name, content] of Object.entries(kit.mustGather(cluster))) write(home, name, content);
  return join(home, 'must-gather');
}

export function paste(home, rows) {
  const nodes = times(
    rows,
    (index) => `worker-${index}   ${index % 10 ? 'Ready' : 'NotReady'}   worker   3h   v1.34.3`,
  );
  return write(home, 'paste.txt', ['$ oc get nodes', 'NAME   STATUS   ROLES   AGE   VERSION', ...nodes, ''].join('\n'));
}

export function installLog(home, lines) {
  const line = (index) =>
    `time="${second(index)}" level=debug msg="Still waiting for the cluster to initialize: Working towards 4.8.2: ${index % 676} of 676 done"`;
  const end = `time="${second(lines)}" level=error msg="Cluster operator ingress Degraded is True with IngressDegraded: no router runs"`;
  return write(home, 'install.log', [...times(lines, line), end, ''].join('\n'));
}

/** Nodes reboot in turn, and operators blip. */
export function intervals(home, count) {
  const item = (index) => {
    const [source, type, keys, annotations] =
      index % 200 < 100 && index % 2
        ? ['NodeState', 'Node', { node: `worker-${index % (count / 20)}` }, { reason: 'NodeUpdate', phase: 'Reboot' }]
        : [
            'OperatorState',
            'ClusterOperator',
            { clusteroperator: `operator-${index % 60}` },
            { condition: 'Available', status: 'False', reason: 'Down' },
          ];
    const message = { reason: annotations.reason, humanMessage: `event ${index}`, annotations };
    return {
      level: 'Error',
      source,
      locator: { type, keys },
      message,
      from: second(index * 3),
      to: second(index * 3 + 2),
    };
  };
  return write(home, 'intervals.json', JSON.stringify({ items: times(count, item) }, null, 4));
}

function junitText(cases) {
  const failure = times(20, (line) => `pod/web-${line} did not start: context deadline exceeded`).join('\n');
  return kit.junit(...times(cases, (index) => [`[sig-apps] test number ${index}`, index % 20 ? undefined : failure]));
}

export function junit(home, cases) {
  return write(home, 'junit.xml', junitText(cases));
}

export function runs(home, count) {
  const files = { 'artifacts/junit.xml': junitText(2000) };
  for (let index = 0; index < count; index++) kit.writeRun(join(home, 'runs'), `job-${index % 20}/${index}`, files);
  return join(home, 'runs');
}

export function inventory(home, hosts) {
  const nodes = times(hosts, (index) => `node${index}.example.test openshift_node_labels="{'region': 'infra'}"`);
  const masters = ['master[1:3].example.test'];
  const groups = ['[OSEv3:children]', 'masters', 'nodes', '[masters]', ...masters, '[nodes]', ...masters, ...nodes];
  return write(home, 'hosts', `${groups.join('\n')}\n`);
}

export function config(home, workers, platform = { local: {} }) {
  const pools = { controlPlane: { name: 'master', replicas: 3 }, compute: [{ name: 'worker', replicas: workers }] };
  const settings = {
    apiVersion: 'v1',
    metadata: { name: 'bench' },
    baseDomain: 'example.test',
    platform,
  };
  return dirname(write(home, 'cluster/install-config.yaml', JSON.stringify({ ...settings, ...pools })));
}

export function bareMetalConfig(home, workers) {
  const hosts = times(workers + 3, (index) => ({
    name: `host-${index}`,
    role: index < 3 ? 'master' : 'worker',
    bootMACAddress: `52:54:00:00:00:${index.toString(16).padStart(2, '0')}`,
    bmc: { address: `ipmi://bmc-${index}.example.test`, username: 'root', password: 'none' },
  }));
  return config(home, workers, { baremetal: { apiVIPs: ['10.0.0.5'], ingressVIPs: ['10.0.0.6'], hosts } });
}
