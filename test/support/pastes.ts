// Output in the shapes that OpenShift's tools print, written for these tests.
const BOOTSTRAPPER = 'system:serviceaccount:openshift-machine-config-operator:node-bootstrapper';

/** `first` is the code of the first cause, or of the first note if it is healthy; `names` must all be in it. */
export const PASTES = [
  {
    title: 'a healthy cluster',
    verdict: 'healthy',
    text: `[me@desk ~]$ oc get nodes
NAME   STATUS   ROLES                  AGE   VERSION
cp-0   Ready    control-plane,master   9d    v1.30.1
wk-0   Ready    worker                 9d    v1.30.1
[me@desk ~]$ oc get co etcd -o yaml
status:
  conditions:
  - lastTransitionTime: "2027-01-01T00:00:00Z"
    message: 'EtcdMembersDegraded: No unhealthy members found'
    status: "False"
    type: Degraded`,
  },
  {
    title: 'operators that depend on ingress',
    verdict: 'needs-action',
    first: 'OperatorDegraded',
    names: ['ingress', 'Canary'],
    symptoms: ['authentication', 'console'],
    text: `NAME             VERSION   AVAILABLE   PROGRESSING   DEGRADED   SINCE   MESSAGE
authentication   4.17.1    False       False         True       3h      the route does not answer
console          4.17.1    False       False         False      3h
dns              4.17.1    True        False         False      9d
ingress          4.17.1    True        False         True       9d      Canary route checks for the default ingress controller are failing`,
  },
  {
    title: 'a young install',
    verdict: 'progressing',
    first: 'OperatorUnavailable',
    names: ['monitoring'],
    text: `NAME         VERSION   AVAILABLE   PROGRESSING   DEGRADED   SINCE
dns          4.17.1    True        False         False      9m
monitoring             False       True          False      4m`,
  },
  {
    title: 'rows that grep took from their header',
    verdict: 'needs-action',
    first: 'MachineFailed',
    names: ['elm-worker-b-x7k2p'],
    text: `$ oc get machines -A | grep -v Running
openshift-machine-api   elm-worker-b-x7k2p   Failed   m5.large   north-1   north-1b   12m`,
  },
  {
    title: 'a wide table with a stopped instance',
    verdict: 'needs-action',
    first: 'MachinePoweredOff',
    names: ['elm-worker-1'],
    text: `NAME           PHASE     TYPE    REGION   ZONE   AGE   NODE           PROVIDERID           STATE
elm-worker-0   Running   small                   5m    elm-worker-0   local:///elm/a       running
elm-worker-1   Running   small                   5m    elm-worker-1   local:///elm/b       stopped`,
  },
  {
    title: 'as many Nodes as Machines, with other names',
    verdict: 'needs-action',
    first: 'MachineNotLinked',
    names: ['elm-worker-a-1'],
    text: `NAME          STATUS   ROLES    AGE   VERSION
ip-10-0-0-7   Ready    worker   2h    v1.30.1
NAME             PHASE         TYPE   REGION   ZONE   AGE
elm-worker-a-1   Provisioned                          2h`,
  },
  {
    title: 'a MachineSet with blank cells',
    verdict: 'needs-action',
    first: 'MachineSetShort',
    names: ['elm-worker', '0 of 2'],
    text: `NAME         DESIRED   CURRENT   READY   AVAILABLE   AGE
elm-worker   2         2                             3h`,
  },
  {
    title: 'a host with an error',
    verdict: 'needs-action',
    first: 'HostError',
    names: ['rack-2', 'registration error'],
    text: `NAME     STATE                    CONSUMER       ONLINE   ERROR                AGE
rack-1   externally provisioned   elm-master-0   true                          2h
rack-2   registering                             true     registration error   2h`,
  },
  {
    title: 'nodes that wait for their certificates',
    verdict: 'needs-action',
    first: 'CsrPending',
    names: ['csr-a1b2c'],
    symptoms: ['wk-0'],
    text: `NAME   STATUS     ROLES    AGE   VERSION
wk-0   NotReady   worker   40d   v1.30.1
NAME        AGE   SIGNERNAME                                    REQUESTOR         REQUESTEDDURATION   CONDITION
csr-a1b2c   9m    kubernetes.io/kube-apiserver-client-kubelet   ${BOOTSTRAPPER}   <none>              Pending`,
  },
  {
    title: 'a crashing pod and its log',
    verdict: 'needs-action',
    first: 'PodCrashing',
    names: ['ovnkube-node-q4z7b', 'no gateway'],
    text: `NAME                 READY   STATUS             RESTARTS      AGE
ovnkube-node-q4z7b   7/8     CrashLoopBackOff   31 (2m ago)   3h
F0102 10:00:00.000001    4242 main.go:10] there is no gateway on br-ex`,
  },
  {
    title: 'a described pod that fits no node',
    verdict: 'needs-action',
    first: 'PodUnschedulable',
    names: ['prometheus-k8s-0', 'Insufficient memory'],
    text: `Name:         prometheus-k8s-0
Namespace:    openshift-monitoring
Status:       Pending
Events:
  Type     Reason            Age   From               Message
  Warning  FailedScheduling  9m    default-scheduler  0/5 nodes are available: 2 Insufficient memory, 3 node(s) had untolerated taint.`,
  },
  {
    title: 'a described pool',
    verdict: 'needs-action',
    first: 'ConfigDrift',
    names: ['wk-3', '/etc/chrony.conf'],
    text: `$ oc describe mcp worker
Status:
  Conditions:
    Last Transition Time:  2027-01-01T00:00:00Z
    Message:               Node wk-3 is reporting: "content mismatch for file /etc/chrony.conf"
    Reason:                Drift
    Status:                True
    Type:                  NodeDegraded`,
  },
  {
    title: 'a condition in JSON with nothing to say whose it is',
    verdict: 'needs-action',
    first: 'OperatorDegraded',
    names: ['image-registry'],
    text: `{
  "type": "Degraded",
  "status": "True",
  "lastTransitionTime": "2027-01-01T00:00:00Z",
  "message": "storage backend not configured"
},`,
  },
  {
    title: 'a refused release',
    verdict: 'needs-action',
    first: 'ReleaseRefused',
    names: ['RetrievePayload'],
    text: `Cluster version is 4.17.1

ReleaseAccepted=False

  Reason: RetrievePayload
  Message: The update cannot be verified`,
  },
  {
    title: 'a failed bootstrap, with the operators listed after it',
    verdict: 'needs-action',
    first: 'BootstrapFailed',
    names: ['no such host'],
    symptoms: ['ingress'],
    text: `level=debug msg=Still waiting for the Kubernetes API: lookup api.elm.example.test: no such host
level=error msg=Cluster operator ingress Available is False with Missing: the router has no replicas
level=error msg=Bootstrap failed to complete: the time ran out`,
  },
  {
    title: 'a log that is still going',
    verdict: 'progressing',
    first: 'InstallIncomplete',
    text: `INFO Waiting up to 40m0s for the cluster at https://api.elm.example.test:6443 to initialize...
DEBUG Still waiting for the cluster to initialize: Cluster operator console is not available`,
  },
  {
    title: 'a log that failed once and then completed',
    verdict: 'healthy',
    text: `time="2027-01-01T00:00:00Z" level=fatal msg="failed to initialize the cluster: Cluster operator console is not available"
time="2027-01-01T00:20:00Z" level=info msg="Install complete!"
time="2027-01-01T00:20:00Z" level=info msg="Time elapsed: 20m0s"`,
  },
  {
    title: 'a report that also shows what was expected',
    verdict: 'needs-action',
    first: 'OperatorUnavailable',
    names: ['storage'],
    text: `Actual results:
storage   4.17.1   False   False   False   2h
Expected results:
storage   4.17.1   True    False   False   2h
INFO Install complete!`,
  },
  {
    title: 'a playbook',
    verdict: 'needs-action',
    first: 'PlaybookFailed',
    names: ['m1.example.test', 'the API did not start'],
    text: `TASK [probe] ****
fatal: [n1.example.test]: FAILED! => {"msg": "harmless"} ...ignoring
TASK [control_plane : wait] ****
fatal: [m1.example.test]: FAILED! => {"changed": false, "msg": "the API did not start"}`,
  },
  {
    title: 'a host that cannot fetch its config, beside a healthy table',
    verdict: 'needs-action',
    first: 'IgnitionFailed',
    text: `GET https://api-int.elm.example.test:22623/config/worker
$ oc get nodes
NAME   STATUS   ROLES           AGE   VERSION
cp-0   Ready    master,worker   2h    v1.30.1`,
  },
  {
    title: 'an operator whose version is a word',
    verdict: 'needs-action',
    first: 'OperatorUnavailable',
    names: ['ingress'],
    text: 'ingress   unknown   False   True   False   3h',
  },
  {
    title: 'a refused config over two lines',
    verdict: 'needs-action',
    first: 'InstallRefused',
    names: ['baseDomain', 'pullSecret'],
    text: `FATAL failed to load asset "Install Config": [baseDomain is missing,
pullSecret is missing]`,
  },
  {
    title: 'an error that was wrapped',
    verdict: 'needs-action',
    first: 'ReleaseUnverified',
    names: ['keyring-one'],
    text: `The update cannot be verified: there is no signature for sha256:0123456789abcdef0123456789
in keyring-one`,
  },
  {
    title: 'a command that searches for an error',
    verdict: 'healthy',
    text: `$ oc get pods -A | grep -e ImagePullBackOff -e Running
openshift-dns   dns-default-x7k2p   2/2   Running   0   9d`,
  },
  {
    title: 'an inventory whose infra node takes no pods',
    verdict: 'needs-action',
    first: 'NodesUnschedulable',
    names: ['i1.example.test'],
    text: `[nodes]
i1.example.test openshift_schedulable=False openshift_node_labels="{'region': 'infra'}"
n1.example.test
$ oc get pods
NAME              READY   STATUS    RESTARTS   AGE
router-1-deploy   0/1     Pending   0          1h`,
  },
  {
    title: 'a blip',
    verdict: 'healthy',
    first: 'OperatorBlip',
    names: ['dns', '1m10s'],
    text: `Jan 02 10:00:00.000 E clusteroperator/dns condition/Available reason/NoPods status/False gone
Jan 02 10:01:10.000 W clusteroperator/dns condition/Available reason/AsExpected status/True back`,
  },
  {
    title: 'an outage that did not end',
    verdict: 'needs-action',
    first: 'OperatorOutage',
    names: ['dns'],
    text: 'Jan 02 10:00:00.000 E clusteroperator/dns condition/Degraded reason/NoPods status/True gone',
  },
  {
    title: 'etcd without a majority',
    verdict: 'needs-action',
    first: 'EtcdQuorumLost',
    names: ['192.0.2.2', '192.0.2.3'],
    text: `https://192.0.2.1:2379 is healthy: took 9ms
https://192.0.2.2:2379 is unhealthy: no answer
https://192.0.2.3:2379 is unhealthy: no answer`,
  },
  {
    title: 'a healthy table beside an error that no rule knows',
    verdict: 'needs-action',
    first: 'ErrorReported',
    names: ['the flux is low'],
    text: `NAME   STATUS   ROLES    AGE   VERSION
wk-0   Ready    worker   9d    v1.30.1
E0102 10:00:00.000001       1 flux.go:10] the flux is low`,
  },
];
