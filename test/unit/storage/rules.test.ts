import { expect, test } from 'vitest';
import { isToBeWiped, refusalsOf, volumeFor } from '../../../src/operators/storage/rules.ts';

const storageClass = {
  metadata: { name: 'local' },
  reclaimPolicy: 'Delete',
  volumeBindingMode: 'WaitForFirstConsumer',
};
const claim = {
  metadata: { namespace: 'app', name: 'data', uid: '1234' },
  spec: { accessModes: ['ReadWriteOnce'], volumeMode: 'Filesystem', resources: { requests: { storage: '2Gi' } } },
};
const volume = volumeFor(claim, storageClass, {
  metadata: { name: 'worker-0', labels: { 'kubernetes.io/hostname': 'w0' } },
});

test.each([
  [{}, {}, []],
  [{ accessModes: ['ReadWriteOncePod'] }, {}, []],
  [{ volumeMode: 'Block', accessModes: ['ReadWriteOnce', 'ReadOnlyMany'] }, {}, ['Block', 'ReadOnlyMany']],
  [{ selector: {}, dataSourceRef: {} }, {}, ['selector', 'dataSource']],
  [{ volumeAttributesClassName: 'fast' }, {}, ['volumeAttributesClassName']],
  [
    {},
    { volumeBindingMode: 'Immediate', parameters: { type: 'ssd' }, mountOptions: ['ro'] },
    ['WaitForFirstConsumer', 'parameters', 'mountOptions'],
  ],
])('a claim with %j in a class with %j is refused for %j', (spec, settings, words) => {
  const refusals = refusalsOf({ ...claim, spec: { ...claim.spec, ...spec } }, { ...storageClass, ...settings });
  expect(refusals).toEqual(words.map((word) => expect.stringContaining(word)));
});

test('a volume is for one claim, on one node', () => {
  expect(volume.spec).toMatchObject({
    capacity: { storage: '2Gi' },
    claimRef: claim.metadata,
    local: { path: '/var/lib/slipway/volumes/pvc-1234' },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ values: ['w0'] }] }] } },
  });
});

test.each([
  ['released, with Delete', {}, {}, 'Released', true],
  ['still bound', {}, {}, 'Bound', false],
  ['made available again', {}, {}, 'Available', false],
  ['retained', {}, { persistentVolumeReclaimPolicy: 'Retain' }, 'Released', false],
  ["another provisioner's", { annotations: {} }, {}, 'Released', false],
  ["a copy that points at another's folder", { name: 'copy' }, {}, 'Released', false],
])('whether a volume is wiped: %s', (_, metadata, spec, phase, wiped) => {
  expect(
    isToBeWiped({
      metadata: { ...volume.metadata, ...metadata },
      spec: { ...volume.spec, ...spec },
      status: { phase },
    }),
  ).toBe(wiped);
});
