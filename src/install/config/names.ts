import { DEFAULT_BASE_DOMAIN } from './default-config.ts';
import type { Findings } from './findings.ts';
import type { InstallConfig, PlatformName } from './schema.ts';
import { invalid, required } from './wording.ts';

const MAX_CLUSTER_NAME = 54;
const MAX_DOMAIN = 253;
const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

/** Why the text is not a DNS name of at most `longest` characters, if it is not. */
export function subdomainFault(text: string, longest: number): string | undefined {
  if (text.length > longest) return `must be no more than ${longest} characters`;
  if (text.split('.').every((label) => LABEL.test(label))) return undefined;
  return "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character";
}

function planName(name: string, platform: PlatformName | undefined, findings: Findings): string {
  const path = ['metadata', 'name'];
  const fault = subdomainFault(name, MAX_CLUSTER_NAME);
  if (fault) findings.error(path, name === '' ? required('cluster name required') : invalid(name, fault));
  else if (name.includes('.') && (platform === 'baremetal' || platform === 'openstack')) {
    findings.refuse(path, invalid(name, "cluster name must not contain '.'"));
  }
  return name;
}

export function planNames(
  config: InstallConfig,
  platform: PlatformName | undefined,
  findings: Findings,
): { name: string; baseDomain: string } {
  const name = planName(config.metadata?.name ?? '', platform, findings);
  if (config.baseDomain === undefined && platform && platform !== 'local') {
    findings.error(['baseDomain'], required('base domain required'));
  }
  const baseDomain = config.baseDomain?.replace(/\.$/, '') ?? DEFAULT_BASE_DOMAIN;
  const fault = subdomainFault(baseDomain, MAX_DOMAIN - Math.min(name.length, MAX_CLUSTER_NAME) - 1);
  if (fault) findings.error(['baseDomain'], invalid(baseDomain, fault));
  return { name, baseDomain };
}
