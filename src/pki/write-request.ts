// A simulated cluster makes two of these for each node, and the X.509 library takes nearly 4 ms over each.
import { generateKeyPairSync, sign } from 'node:crypto';
import { isIP } from 'node:net';
import * as asn1 from 'asn1js';
import ipaddr from 'ipaddr.js';
import type { Subject } from './certificates.ts';
import { Oid } from './oids.ts';

const CONTEXT = 3;
const NameTag = { dns: 2, ip: 7 };

const sequence = (...value: asn1.BaseBlock[]): asn1.Sequence => new asn1.Sequence({ value });
const set = (...value: asn1.BaseBlock[]): asn1.Set => new asn1.Set({ value });
const oid = (value: string): asn1.ObjectIdentifier => new asn1.ObjectIdentifier({ value });
const namePart = (type: string, value: string): asn1.Set => set(sequence(oid(type), new asn1.Utf8String({ value })));

function alternativeName(host: string): asn1.Primitive {
  const [tagNumber, valueHex] = isIP(host)
    ? [NameTag.ip, Uint8Array.from(ipaddr.parse(host).toByteArray())]
    : [NameTag.dns, Buffer.from(host)];
  return new asn1.Primitive({ idBlock: { tagClass: CONTEXT, tagNumber }, valueHex });
}

function extensionRequest(hosts: readonly string[]): asn1.Sequence {
  const names = new asn1.OctetString({ valueHex: sequence(...hosts.map(alternativeName)).toBER() });
  return sequence(oid(Oid.extensionRequest), set(sequence(sequence(oid(Oid.subjectAlternativeName), names))));
}

/** A new P-256 key, and a request (RFC 2986) to have it signed. Both are PEM. */
export function createRequest({ name, groups = [], hosts = [] }: Subject): { request: string; key: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const info = sequence(
    new asn1.Integer({ value: 0 }),
    sequence(...groups.map((group) => namePart(Oid.organization, group)), namePart(Oid.commonName, name)),
    asn1.fromBER(publicKey.export({ type: 'spki', format: 'der' })).result,
    new asn1.Constructed({
      idBlock: { tagClass: CONTEXT, tagNumber: 0 },
      value: hosts.length > 0 ? [extensionRequest(hosts)] : [],
    }),
  );
  const signature = new asn1.BitString({ valueHex: sign('sha256', Buffer.from(info.toBER()), privateKey) });
  const der = Buffer.from(sequence(info, sequence(oid(Oid.ecdsaWithSha256)), signature).toBER());
  const lines = der.toString('base64').replaceAll(/.{1,64}/g, '$&\n');
  return {
    request: `-----BEGIN CERTIFICATE REQUEST-----\n${lines}-----END CERTIFICATE REQUEST-----\n`,
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
