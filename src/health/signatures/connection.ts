import type { Signature } from './signature.ts';

/** One part cannot reach another. That is as often a symptom as a cause, so none of these is a root. */
export const CONNECTION_SIGNATURES: readonly Signature[] = [
  {
    code: 'DnsFailure',
    pattern:
      /lookup \S+( on \S+)? ?(no such host|server misbehaving|Temporary failure|read udp)|no such host|Could not resolve host|Name or service not known/,
    headline: 'A name does not resolve',
    remedy: 'Check the DNS records for api, api-int and *.apps, from the nodes as well as from outside.',
  },
  {
    code: 'CertificateUntrusted',
    pattern:
      /x509: certificate (signed by unknown authority|is valid for|is not valid|relies on)|x509: cannot validate|CERTIFICATE_VERIFY_FAILED/,
    headline: 'A certificate is not trusted',
    remedy:
      'Check which CA signed it and which names it holds. Files left from an earlier install, or a proxy, often cause this.',
  },
  {
    code: 'RoutesUnreachable',
    pattern:
      /CanaryChecksRepetitiveFailures|Canary route checks.{0,60}failing|\.apps\.\S+.{0,120}(refused|timeout|deadline exceeded|EOF|no route to host|503)/,
    headline: "The cluster's routes cannot be reached",
    remedy:
      'Check that *.apps resolves to the load balancer, and that it forwards ports 80 and 443 to the nodes that run the routers.',
  },
  {
    code: 'ApiUnreachable',
    pattern:
      /:[68]443\b.{0,200}(connection refused|i\/o timeout|no route to host|EOF|deadline exceeded|connection timed out|network is unreachable|actively refused)/,
    headline: 'The API server cannot be reached',
    remedy:
      'Check that the bootstrap host or the masters are up, and that the load balancer forwards port 6443 to them.',
  },
];
