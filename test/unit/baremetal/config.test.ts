import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseBmcAddress } from '../../../src/providers/baremetal/bmc-address.ts';
import { config, errorsOf, plan, remarksOf } from '../install/configs.ts';

const DIGEST = 'ab'.repeat(32);
const host = (number, fields) => ({
  name: `host-${number}`,
  bootMACAddress: `52-54-00-00-00-0${number}`,
  bmc: { address: `bmc-${number}.example.test`, username: 'admin', password: 'sesame' },
  ...fields,
});
const withHost = (fields) => ({ hosts: [host(1, fields), host(2, { role: 'master' })] });
const withBmc = (address) => withHost({ bmc: { ...host(1).bmc, address } });

function metal(settings, fields) {
  const baremetal = {
    apiVIPs: ['10.0.0.5'],
    ingressVIPs: ['10.0.0.6'],
    ironic: { url: 'https://192.0.2.5:6385', username: 'ironic', password: 'sesame' },
    clusterOSImage: `http://192.0.2.5/os.qcow2?sha256=${DIGEST}`,
    ...withHost(),
    ...settings,
  };
  const pools = { controlPlane: { replicas: 1 }, compute: [{ name: 'worker', replicas: 1 }] };
  return config({ baseDomain: 'example.test', ...pools, platform: { baremetal }, ...fields });
}

test('a config is planned with its roles, and with every login among the secrets', () => {
  const { cloudSecrets, ...rest } = plan(
    metal(withHost({ bootMode: 'legacy', rootDeviceHints: { rotational: false } })),
  );
  expect(rest.plan).toMatchObject({
    nodes: 'real',
    apiVIP: '10.0.0.5',
    masters: { hosts: ['host-2'] },
    workers: { hosts: ['host-1'] },
    cloud: { image: { url: 'http://192.0.2.5/os.qcow2', checksum: DIGEST, checksumType: 'sha256' } },
  });
  expect(cloudSecrets.hosts[0]).toMatchObject({
    bootMACAddress: '52:54:00:00:00:01',
    bootMode: 'legacy',
    rootDeviceHints: { rotational: false },
  });
  expect(JSON.stringify(rest)).not.toContain('sesame');
});

test.each([
  [{ ironic: undefined }, 'ironic.url: Required value'],
  [{ ironic: { url: 'https://me:sesame@192.0.2.5' } }, 'ironic.url: Invalid value: may not hold a login'],
  [{ ironic: { url: '192.0.2.5:6385' } }, 'ironic.url: Invalid value: must be an http or https URL'],
  [{ ironic: { url: 'http://192.0.2.5', password: 'sesame' } }, 'ironic.username: Required value'],
  [{ ironic: { url: 'https://192.0.2.5', certificateAuthority: '/etc/ca.pem' } }, 'holds no PEM certificate'],
  [{ clusterOSImage: 'http://192.0.2.5/os.qcow2' }, 'clusterOSImage: Invalid value: must end in ?sha256='],
  [{ clusterOSImage: `http://192.0.2.5/os.iso?sha256=${DIGEST}` }, 'not an ISO'],
  [{ provisioningNetwork: 'Managed' }, 'provisioningNetwork: Forbidden: Slipway runs no DHCP'],
  [{ provisioningDHCPRange: '172.22.0.10,172.22.0.99' }, 'provisioningDHCPRange: Forbidden'],
  [{ additionalNTPServers: ['192.0.2.9'] }, 'additionalNTPServers: Forbidden'],
  [{ bmcVerifyCA: 'x' }, 'bmcVerifyCA: Forbidden'],
  [{ loadBalancer: { type: 'UserManaged' } }, 'loadBalancer.type: Forbidden'],
  [withHost({ networkConfig: { interfaces: [] } }), 'hosts[0].networkConfig: Forbidden'],
  [withHost({ hardwareProfile: 'dell-raid' }), 'hosts[0].hardwareProfile: Forbidden'],
  [withHost({ bootMode: 'UEFISecureBoot' }), 'IPMI cannot turn secure boot on'],
  [withHost({ rootDeviceHints: { deviceName: '/dev/disk/by-id/x' } }), 'must be in /dev or /dev/disk/by-path'],
  [withHost({ role: 'master' }), 'not enough hosts found (0) to support all the configured Compute replicas (1)'],
  [withBmc('ilo4://bmc'), 'its scheme must be one of'],
  [withBmc('ipmi://admin:sesame@bmc'), 'may not hold a login'],
  [withBmc('ipmi://bmc-2.example.test:623'), 'hosts[1].bmc.address: Duplicate value'],
])('case %# is refused by name: %s', (settings, message) => {
  expect(errorsOf(metal(settings))).toEqual([expect.stringContaining(message)]);
  expect(errorsOf(metal(settings)).join()).not.toContain('sesame');
  expect(errorsOf(metal(settings), true)).toEqual([]);
});

test('settings that have nothing to act on are noted', () => {
  const settings = {
    libvirtURI: 'qemu:///system',
    provisioningNetwork: 'Unmanaged',
    clusterProvisioningIP: '172.22.0.3',
  };
  expect(remarksOf(metal(settings))).toEqual(
    ['ingressVIPs', 'libvirtURI', 'clusterProvisioningIP'].map((key) => `not-exercised platform.baremetal.${key}`),
  );
});

test.each([
  ['192.0.2.7', { protocol: 'ipmi', host: '192.0.2.7', port: 623, privilege: 'ADMINISTRATOR' }],
  ['bmc.example.test:6230', { host: 'bmc.example.test', port: 6230 }],
  ['2001:db8::7', { host: '2001:db8::7', port: 623 }],
  ['IPMI://[2001:db8::7]:6230?privilegelevel=operator', { host: '2001:db8::7', port: 6230, privilege: 'OPERATOR' }],
  ['redfish://bmc/redfish/v1/Systems/1/', { origin: 'https://bmc', system: '/redfish/v1/Systems/1', boot: 'network' }],
  ['idrac-virtualmedia+http://bmc:8000', { protocol: 'idrac', origin: 'http://bmc:8000', boot: 'virtual-media' }],
])('%s is a BMC', (address, parts) => {
  expect(parseBmcAddress(address)).toMatchObject(parts);
});

test("no address gives ipmitool a host that it could take for an option, or a shell's words", () => {
  const pieces = fc.constantFrom(
    'ipmi://',
    'redfish://',
    '-',
    'H',
    ' ',
    '@',
    ':',
    '1',
    '.',
    '/',
    '[',
    ']',
    '%',
    '$',
    'é',
  );
  const isSafe = (parts) => {
    const bmc = parseBmcAddress(parts.join(''));
    return typeof bmc === 'string' || /^(https:\/\/)?[\w[:][\w.:[\]-]*$/.test(bmc.host ?? bmc.origin);
  };
  expect(fc.check(fc.property(fc.array(pieces), isSafe), { seed: 6, numRuns: 2000 }).counterexample).toBeNull();
});
