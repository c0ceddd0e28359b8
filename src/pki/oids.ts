export const Oid = {
  commonName: '2.5.4.3',
  organization: '2.5.4.10',
  subjectAlternativeName: '2.5.29.17',
  extensionRequest: '1.2.840.113549.1.9.14',
  ecdsaWithSha256: '1.2.840.10045.4.3.2',
} as const;
