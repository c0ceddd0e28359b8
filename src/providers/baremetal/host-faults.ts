// What can be wrong with one setting of a host, whether it is in a BareMetalHost or in an install-config.
import type { HostImage, HostSpec } from '../../api/baremetal.ts';
import type { BmcAddress } from './bmc-address.ts';

/** A Node's name is also the value of its host name label. */
export const MAX_HOST_NAME = 63;
const DIGEST_LENGTHS = { md5: 32, sha256: 64, sha512: 128 } as const;
const DEVICE_NAME = /^\/dev\/(disk\/by-path\/)?[^/]+$/;

export function urlFault(text: string): string | undefined {
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return 'must be an http or https URL';
  const { username, password } = new URL(text);
  return username || password ? 'may not hold a login' : undefined;
}

/** The algorithm of an image's checksum: the one that it names, or else the one that has digests of that length. */
export function checksumAlgorithm({ checksum = '', checksumType = 'auto' }: HostImage): string | undefined {
  if (checksumType !== 'auto') return checksumType;
  if (URL.canParse(checksum)) return undefined;
  return Object.entries(DIGEST_LENGTHS).find(([, length]) => length === checksum.length)?.[0];
}

export function imageFault(image: HostImage): string | undefined {
  const { url, checksum = '', format, ociAuthSecretName } = image;
  if (ociAuthSecretName) return 'ociAuthSecretName is not supported: serve the image over HTTP';
  if (!/^(https?|file):\/\//i.test(url) || !URL.canParse(url)) return 'url must be an http, https or file URL';
  if (format === 'live-iso') return checksum ? 'checksum cannot be verified for a live ISO; leave it out' : undefined;
  if (/^https?:\/\//i.test(checksum)) return undefined;
  const length = new Map<string | undefined, number>(Object.entries(DIGEST_LENGTHS)).get(checksumAlgorithm(image));
  const isDigest = /^[0-9a-f]+$/i.test(checksum) && checksum.length === length;
  return isDigest ? undefined : "checksum must be the image's MD5, SHA-256 or SHA-512 digest, or the URL of one";
}

export function deviceNameFault(name: string | undefined): string | undefined {
  return !name || DEVICE_NAME.test(name) ? undefined : 'must be in /dev or /dev/disk/by-path';
}

export function bootModeFault({ bootMode }: Pick<HostSpec, 'bootMode'>, bmc: BmcAddress): string | undefined {
  if (bmc.protocol === 'ipmi') return bootMode === 'UEFISecureBoot' ? 'IPMI cannot turn secure boot on' : undefined;
  return bmc.boot === 'http' && bootMode === 'legacy' ? 'HTTP boot needs UEFI' : undefined;
}
