import type { Signature } from './signature.ts';

/** Errors of clouds, hypervisors and the installer's own checks. */
export const PROVIDER_SIGNATURES: readonly Signature[] = [
  {
    code: 'QuotaExceeded',
    pattern:
      /MissingQuota|quota.{0,60}(exceed|reached)|exceed.{0,60}quota|QuotaExceeded|(?<!Request|Rate)LimitExceeded|TooManyBuckets|insufficient.{0,20}quota|more vCPU capacity/i,
    headline: 'A quota is too low',
    remedy: 'Raise the quota, free what is unused, or ask for less.',
    root: true,
    breaks: ['instances'],
  },
  {
    code: 'NoCapacity',
    pattern:
      /InsufficientInstanceCapacity|RESOURCE_POOL_EXHAUSTED|No valid host was found|SkuNotAvailable|AllocationFailed|No available BareMetalHost|not enough hosts found|instance type.{0,60}not supported/i,
    headline: 'The provider has no room for the machine',
    remedy: 'Add hosts, or choose another zone or instance type.',
    root: true,
    breaks: ['instances'],
  },
  {
    code: 'ProviderCredentials',
    pattern:
      /AuthFailure|UnauthorizedOperation|AccessDenied|InvalidClientTokenId|SignatureDoesNotMatch|AuthorizationFailed|AADSTS\d|NoCredentialProviders|incorrect user name or password|credentials (are )?insufficient|not authorized to perform|Permission to perform this operation was denied|invalid_grant|Error 403: .{0,80}permission|CredentialsFailing|credentials requests are failing/i,
    headline: 'The provider refuses the credentials',
    remedy: "Correct the provider's credentials, or grant them the missing permission.",
    root: true,
    breaks: ['instances'],
  },
];
