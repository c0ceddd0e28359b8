import { CertificationRequest } from '@peculiar/asn1-csr';
import { AsnConvert } from '@peculiar/asn1-schema';
import { Extensions, SubjectAlternativeName } from '@peculiar/asn1-x509';
import { Oid } from './oids.ts';
import { x509 } from './x509.ts';

/** Everything that a certificate request asks to be known as. */
export interface Claims {
  readonly commonNames: readonly string[];
  readonly groups: readonly string[];
  readonly alternativeNames: readonly { readonly type: 'dns' | 'ip' | 'other'; readonly value: string }[];
}

/** Reads the request as the signer will, and throws where the two could see different names. */
export function readRequest(pem: string): Claims {
  const [block] = x509.PemConverter.decode(pem);
  if (!block || pem.split('-----BEGIN').length !== 2) throw new Error('it must hold exactly one PEM block');
  // The raw structure, since the library's own view leaves out the kinds of name that it does not know.
  const { subject, attributes } = AsnConvert.parse(block, CertificationRequest).certificationRequestInfo;
  const asked = [...attributes].filter(({ type }) => type === Oid.extensionRequest).flatMap(({ values }) => values);
  if (asked.length > 1) throw new Error('it asks for extensions more than once');
  const names = asked
    .flatMap((value) => [...AsnConvert.parse(value, Extensions)])
    .filter(({ extnID }) => extnID === Oid.subjectAlternativeName)
    .flatMap(({ extnValue }) => [...AsnConvert.parse(extnValue, SubjectAlternativeName)]);
  const parts = [...subject].flatMap((set) => [...set]);
  const field = (oid: string): string[] =>
    parts.filter(({ type }) => type === oid).map(({ value }) => value.toString());
  return {
    commonNames: field(Oid.commonName),
    groups: field(Oid.organization),
    alternativeNames: names.map(({ dNSName, iPAddress, rfc822Name, uniformResourceIdentifier }) => {
      if (dNSName !== undefined) return { type: 'dns', value: dNSName };
      if (iPAddress !== undefined) return { type: 'ip', value: iPAddress };
      return { type: 'other', value: rfc822Name ?? uniformResourceIdentifier ?? 'a name of an unusual kind' };
    }),
  };
}
