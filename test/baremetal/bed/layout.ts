// What stands where in the test bed. None of these addresses exists outside its network namespace.
import { createHash } from 'node:crypto';

export const MACHINE_NETWORK = '10.0.0.0/24';
export const NETWORKS = [MACHINE_NETWORK, '172.22.0.0/24'];
export const SERVICES = '172.22.0.1';
export const Port = { files: 6180, inspector: 5050, redfish: 8000, secureRedfish: 8443, rack: 9999 };
export const FILES = `http://${SERVICES}:${Port.files}`;

/** Two Ironics share the servers: one as it should be run, and one without TLS or a login. */
export const IRONICS = {
  secure: { port: 6385, url: `https://${SERVICES}:6385`, username: 'ironic', password: 'ironic-sesame' },
  plain: { port: 6386, url: `http://${SERVICES}:6386` },
};
export const BMC_LOGIN = { username: 'root', password: 'bmc-sesame' };

export const DISK_IMAGE = Buffer.alloc(1 << 16);
export const IMAGE = { url: `${FILES}/os.raw`, checksum: createHash('sha256').update(DISK_IMAGE).digest('hex') };

const hex = (number) => number.toString(16).padStart(2, '0');

/** Each boots from its NIC on the provisioning network, and has another on the machine network. */
export const SERVERS = Array.from({ length: 16 }, (_, index) => {
  const [name, number] = [`server-${index}`, 20 + index];
  const ipmiAddress = index % 4 === 3 ? `127.0.1.${number}` : undefined;
  const system = `/redfish/v1/Systems/${name}`;
  const redfish =
    index % 2 === 0
      ? `redfish-virtualmedia://${SERVICES}:${Port.secureRedfish}${system}`
      : `redfish+http://${SERVICES}:${Port.redfish}${system}`;
  return {
    name,
    ipmiAddress,
    address: ipmiAddress ? `ipmi://${ipmiAddress}:6230` : redfish,
    nics: [
      { name: 'eno1', mac: `52:54:00:00:01:${hex(number)}`, ip: `172.22.0.${number}` },
      { name: 'eno2', mac: `52:54:00:00:02:${hex(number)}`, ip: `10.0.0.${number}` },
    ],
  };
});

/** A server as `platform.baremetal.hosts` lists it. */
export function hostEntry(index, name, role, bmc = {}) {
  const { address, nics } = SERVERS[index];
  const access = { address, ...BMC_LOGIN, disableCertificateVerification: true, ...bmc };
  return { name, role, bootMACAddress: nics[0].mac, bmc: access };
}

export function installConfig(ca, hosts, workers) {
  const { url, username, password } = IRONICS.secure;
  const baremetal = {
    apiVIPs: ['10.0.0.5'],
    ingressVIPs: ['10.0.0.6'],
    ironic: { url, username, password, certificateAuthority: ca },
    clusterOSImage: `${IMAGE.url}?sha256=${IMAGE.checksum}`,
    hosts,
  };
  return {
    apiVersion: 'v1',
    metadata: { name: 'metal' },
    baseDomain: 'example.test',
    networking: { machineNetwork: [{ cidr: MACHINE_NETWORK }] },
    controlPlane: { name: 'master', replicas: hosts.length - workers >= 3 ? 3 : 1 },
    compute: [{ name: 'worker', replicas: workers }],
    platform: { baremetal },
  };
}
