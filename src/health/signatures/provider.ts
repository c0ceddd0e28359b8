import type { Signature } from './signature.ts';

/** Errors of clouds, hypervisors and the installer's own checks. */
export const PROVIDER_SIGNATURES: readonly Signature[] = [
  {
    code: 'QuotaExceeded',
    pattern:
      /MissingQuota|quota.{0,60}(exceed|reached)|exceed.{0,80}quota|QuotaExceeded|(?<!Request|Rate)LimitExceeded|TooManyBuckets|TooManyHostedZones|insufficient.{0,20}quota|more vCPU capacity|maximum number of \w+ (has been reached|exceeded)/i,
    headline: 'A quota is too low',
    remedy: 'Raise the quota, free what is unused, or ask for less.',
    names: ['Quota', /([\w.]+\/[\w-]+) is not available in/g],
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
      /AuthFailure|UnauthorizedOperation|AccessDenied|InvalidClientTokenId|SignatureDoesNotMatch|AuthorizationFailed|AADSTS\d|NoCredentialProviders|incorrect user name or password|credentials (are )?insufficient|not authorized to perform|Permission to perform this operation was denied|invalid_grant|Error 403: .{0,80}permission|CredentialsFailing|credentials requests are failing|credentials.{0,30}secret.{0,80}not found/i,
    headline: "The provider's credentials do not work",
    remedy: "Correct the provider's credentials, or grant them the missing permission.",
    root: true,
    breaks: ['instances'],
  },
  {
    code: 'HostError',
    pattern:
      /(Introspection|inspection) (timeout|failed)|timeout reached while inspecting|could not inspect|Failed to inspect hardware|IPMI call failed|Failed to (get|change) power state|No suitable device was found for deployment|Deploy step \S+ failed|Image provisioning failed|Redfish (exception|connection failed)/i,
    headline: 'A bare-metal host cannot be provisioned',
    remedy:
      "Check the host's BMC address and credentials, its boot device, and the provisioning network: oc get bmh -A",
    root: true,
    breaks: ['hosts'],
    needs: ['hosts'],
  },
  {
    code: 'HostValidationFailed',
    pattern:
      /Host \S+.{0,40} (validation.{0,80} (failed|fails)|does not meet the minimum hardware|cannot be installed due to)|Cluster is not ready for install|cluster has hosts in error/,
    headline: "A host fails the installer's validation",
    remedy: 'Correct what the validation names; the agent then checks again.',
    passing: true,
  },
  {
    code: 'IgnitionFailed',
    pattern:
      /ignition\[\d+\].{0,200}(GET error|GET result: [IN]|failed)|GET error: Get .{0,100}:22623|Ignition failed|G(ET|et) result: Intern|GET https:\S+:22623\/config|:22623\/config\/\w+.{0,200}(refused|timeout|x509|EOF|no such host|attempt #\d\d)/,
    headline: 'A host cannot fetch its Ignition config',
    remedy:
      'The host must resolve api-int and reach it on port 22623. Ignition files expire 24 hours after they are made.',
    root: true,
    breaks: ['joining'],
  },
  {
    code: 'ProviderError',
    pattern:
      /FailedCreate machine\/|(error|failed) (creating|launching|to create|to launch) (source |EC2 )?(instance|machine|vm)\b|\bError:? ([Ee]rror )?(creating|waiting for|building) |InvalidChangeBatch/i,
    headline: 'The provider could not create a resource',
    remedy: "Correct what the provider's error names.",
    breaks: ['instances'],
  },
];
