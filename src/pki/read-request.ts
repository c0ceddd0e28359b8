import { AsnConvert } from '@peculiar/asn1-schema';
import { SubjectAlternativeName } from '@peculiar/asn1-x509';
import { x509 } from './x509.ts';

/** Everything that a certificate request asks to be known as. */
export interface Claims {
  readonly commonNames: readonly string[];
  readonly groups: readonly string[];
  readonly alternativeNames: readonly { readonly type: 'dns' | 'ip' | 'other'; readonly value: string }[];
}

const SUBJECT_ALTERNATIVE_NAME = '2.5.29.17';
const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';

/** Reads the request as the signer will, and throws where the two could see different names. */
export function readRequest(pem: string): Claims {
  const [block] = x509.PemConverter.decode(pem);
  if (!block || pem.split('-----BEGIN').length !== 2) throw new Error('it must hold exactly one PEM block');
  const request = new x509.Pkcs10CertificateRequest(block);
  if (request.getAttributes(EXTENSION_REQUEST).flatMap((attribute) => attribute.values).length > 1) {
    throw new Error('it asks for extensions more than once');
  }
  // Read from the raw structure, since the library's own view leaves out the kinds of name that it does not know.
  const names = request
    .getExtensions(SUBJECT_ALTERNATIVE_NAME)
    .flatMap(({ value }) => [...AsnConvert.parse(value, SubjectAlternativeName)]);
  return {
    commonNames: request.subjectName.getField('CN'),
    groups: request.subjectName.getField('O'),
    alternativeNames: names.map(({ dNSName, iPAddress, rfc822Name, uniformResourceIdentifier }) => {
      if (dNSName !== undefined) return { type: 'dns', value: dNSName };
      if (iPAddress !== undefined) return { type: 'ip', value: iPAddress };
      return { type: 'other', value: rfc822Name ?? uniformResourceIdentifier ?? 'a name of an unusual kind' };
    }),
  };
}
