import { describe, expect, it } from 'vitest';
import { SnapshotBuilder } from '../../../src/evidence/snapshot-builder.ts';
import { judge } from '../../../src/health/judge.ts';
import { codesOf, namesOf } from '../../support/cluster-objects.ts';

function reportOn(...lines) {
  const builder = new SnapshotBuilder();
  builder.text(lines.join('\n'), 'paste');
  return judge(builder.build());
}

const outcome = ({ verdict, causes }) =>
  [verdict, ...codesOf(causes), ...causes.flatMap(({ objects }) => namesOf(objects))].join(' ');
const klog = (level, text) => `${level}0102 10:00:00.000000 1 main.go:1] ${text}`;
const AT_REST = 'version 4.17.1 True False 9d Cluster version is 4.17.1';

describe('a wrapped table', () => {
  const table = [
    'NAME     CONFIG                                 UPDATED   UPDATING   DEGRADED   MACHINECOUNT   READYMACHINECOUNT   UPDATEDMACHINECOUNT   DEGRADEDMACHINECOUNT   AGE',
    'master   rendered-master-0123456789abcdef0123   True      False      False      3              3                   3                     0                      9d',
    'infra    rendered-infra-0123456789abcdef01234   False     True       True       4              2                   2                     1                      9d',
  ];
  const cuts = {
    'by a terminal': (width) => `.{1,${width}}`,
    'between words': (width) => `\\S.{0,${width - 1}}(?= |$)`,
  };

  it.each(Object.keys(cuts).flatMap((how) => [62, 72, 80, 100, 120, 132].map((width) => [how, width])))(
    '%s at %i reads like the whole one',
    (how, width) => {
      const lines = table.flatMap((row) => row.match(new RegExp(cuts[how](width), 'g'))).map((line) => line.trimEnd());
      expect(reportOn(...lines).causes.map(({ message }) => message)).toEqual([
        'Pool infra is degraded at 2 of 4 nodes',
      ]);
    },
  );

  it('keeps the rest of a message', () => {
    expect(
      reportOn('dns 4.17.1 True False True 9d It cannot read', 'the file /etc/lost.conf').causes[0].message,
    ).toContain('read the file /etc/lost.conf');
  });
});

it.each([
  [
    'columns in another order',
    ['NAME DEGRADED AVAILABLE', 'dns False True', 'etcd True True'],
    'needs-action OperatorDegraded etcd',
  ],
  [
    'a column of Ready conditions',
    ['$ oc get nodes -o custom-columns=X', 'NAME READY', 'wk-0 True', 'wk-1 Unknown'],
    'needs-action NodeNotReady wk-1',
  ],
  [
    'conditions that jq printed',
    ['$ oc get co dns -o json | jq -r X', 'Available=True AsExpected: fine', 'Degraded=True NoPods: none left'],
    'needs-action OperatorDegraded dns',
  ],
  ['an alert', ['Cluster operator dns has been degraded for 30 minutes.'], 'needs-action OperatorDegraded dns'],
  [
    'a message under a name',
    ['**insights**', 'UploadDegraded: failed to send'],
    'needs-action OperatorDegraded insights',
  ],
  [
    'a fragment below its row',
    ['elm-worker-1 Failed 4m', 'errorMessage: no such image', 'phase: Failed'],
    'needs-action MachineFailed elm-worker-1',
  ],
  [
    'a state that follows its reason',
    [
      '$ oc describe node wk-0',
      'machineconfiguration.openshift.io/reason: no luck',
      'machineconfiguration.openshift.io/state: Degraded',
    ],
    'needs-action NodeConfigDegraded wk-0',
  ],
  ['a denied request', ['csr-abcde 9m system:node:wk-0 Denied'], 'needs-action CsrRefused csr-abcde'],
  ['a request that nobody signs', ['csr-abcde 30m system:node:wk-0 Approved'], 'needs-action CsrPending csr-abcde'],
  [
    'a pod between two crashes',
    ['app-0 1/1 Running 90 (3m ago) 9d', 'app-1 1/1 Running 90 (5d ago) 9d'],
    'needs-action PodCrashing app-0',
  ],
  [
    'a host that no operator has seen',
    ['NAME STATE CONSUMER ONLINE ERROR AGE', 'rack-1 true 2h'],
    'needs-action HostNotProvisioned rack-1',
  ],
  [
    'an operator left behind',
    ['dns 4.9.1 True False False 9d', 'etcd 4.10.1 True False False 9d'],
    'progressing UpdateInProgress dns',
  ],
  [
    'a node left behind',
    [AT_REST, 'wk-0 Ready worker 9d v1.30.1', 'wk-1 Ready,SchedulingDisabled worker 9d v1.29.1'],
    'needs-action NodeCordoned wk-1',
  ],
  [
    'the only node cordoned',
    ['box Ready,SchedulingDisabled 2h', 'router-1-deploy 0/1 Pending 0 1h'],
    'needs-action NodeCordoned box',
  ],
  [
    'a reboot late in an update',
    ['version 4.17.1 True True 90m Working towards 4.17.2', 'wk-0 NotReady,SchedulingDisabled worker 9d v1.30.1'],
    'progressing NodeNotReady UpdateInProgress wk-0 version',
  ],
  [
    'a refusal logged as information',
    ['cp-0 Ready master,worker 9d v1.30.1', klog('I', 'CSR csr-abcde not authorized')],
    'needs-action CsrNotApproved csr-abcde',
  ],
  [
    'a node between two configs',
    ['NAME DESIREDCONFIG CURRENTCONFIG UPDATED', 'wk-0 rendered-a-2 rendered-a-1 False'],
    'progressing PoolUpdating wk-0',
  ],
  [
    'a unit that keeps exiting',
    ['● kubelet.service - Kubelet', 'Main PID: 7 (code=exited, status=255)'],
    'needs-action ErrorReported kubelet.service',
  ],
  [
    'a status quoted in a sentence',
    ['all day it says Unable to apply 4.17.2: no luck'],
    'needs-action VersionFailing version',
  ],
  [
    'routine errors',
    [AT_REST, klog('E', 'sync failed: the object has been modified'), klog('E', 'etcdserver: leader changed')],
    'healthy',
  ],
  [
    'an error among routine ones',
    [AT_REST, klog('E', 'etcdserver: leader changed'), klog('E', 'cannot sync')],
    'needs-action ErrorReported',
  ],
])('reads %s', (_, lines, expected) => expect(outcome(reportOn(...lines))).toBe(expected));

it.each([
  [
    'the middle of a long message',
    [`dns 4.17.1 True False True 9d ${'so it goes '.repeat(60)}"/etc/lost.conf" ${'and on '.repeat(90)}`],
    ['/etc/lost.conf'],
  ],
  [
    'lines that differ only in a name',
    [1, 2, 3, 4, 5].map((n) => klog('E', `cannot reach rack-${n}a`)),
    ['rack-1a', 'rack-3a', 'rack-5a'],
  ],
  [
    'an unknown error beside a known one',
    [klog('E', 'no such subnet-7f'), klog('E', 'failed to create machine')],
    ['subnet-7f'],
  ],
  [
    'the reason of a condition',
    ['level=error msg=Cluster operator dns Degraded is True with NoPods: none left'],
    ['NoPods'],
  ],
  [
    'the warnings before a failure',
    ['level=warning msg="Not allowed" action="ec2:CreateVpc"', 'level=fatal msg="failed to fetch Cluster: no"'],
    ['ec2:CreateVpc'],
  ],
  [
    'a block of wrapped lines',
    [
      '  the pool has been waiting for a long while now for its node rack-7a to come back',
      '  : error running rpm-ostree',
    ],
    ['rack-7a'],
  ],
  [
    'an error logged as information',
    ['{"level":"info","msg":"polled","host":"rack-1","lastError":"no power"}'],
    ['rack-1', 'no power'],
  ],
  [
    'whatever names a pod that fits nowhere',
    ['db-0 is pending: 0/3 nodes are available: 3 Insufficient cpu'],
    ['db-0'],
  ],
  [
    'what follows a brace in a message',
    ["errorMessage: step {'a': 'b'} found no disk", 'errorType: provisioning error'],
    ['found no disk'],
  ],
  [
    'the pod that a bootstrap waited for',
    ['Pod Status:ns/api-0 Pending', 'Pod Status:ns/dns-0 Ready', 'Error: error while checking pod status'],
    ['ns/api-0'],
  ],
  [
    'a symptom',
    ['elm-worker-1 Provisioning 9m', klog('E', 'VcpuLimitExceeded')],
    ['VcpuLimitExceeded', 'elm-worker-1'],
  ],
  [
    'the command of a task',
    [
      'fatal: [m1]: FAILED! => {',
      '  "cmd": [',
      '    "curl",',
      '    "https://catalog/healthz"',
      '  ],',
      '  "stdout": "not well"',
      '}',
    ],
    ['curl https://catalog/healthz', 'not well'],
  ],
])('quotes %s', (_, lines, words) => {
  const [{ message }] = reportOn(...lines).causes;
  for (const word of words) expect(message).toContain(word);
});
