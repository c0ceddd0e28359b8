// A host's image and config drive, in Ironic's terms.
import type { BareMetalHost, HostImage, HostSpec } from '../../../api/baremetal.ts';
import { checksumAlgorithm } from '../host-faults.ts';
import type { ConfigDrive } from '../provisioner.ts';

function rootDevice({ rootDeviceHints: hints = {} }: HostSpec): object {
  const exactly = (value: string | undefined): string | undefined => (value ? `s== ${value}` : undefined);
  const containing = (value: string | undefined): string | undefined => (value ? `<in> ${value}` : undefined);
  return {
    [hints.deviceName?.startsWith('/dev/disk/by-path/') ? 'by_path' : 'name']: exactly(hints.deviceName),
    hctl: exactly(hints.hctl),
    serial: exactly(hints.serialNumber),
    wwn: exactly(hints.wwn),
    wwn_with_extension: exactly(hints.wwnWithExtension),
    wwn_vendor_extension: exactly(hints.wwnVendorExtension),
    model: containing(hints.model),
    vendor: containing(hints.vendor),
    size: hints.minSizeGigabytes ? `>= ${hints.minSizeGigabytes}` : undefined,
    rotational: hints.rotational,
  };
}

function checksum(image: HostImage): object {
  const algorithm = checksumAlgorithm(image);
  const value = URL.canParse(image.checksum ?? '') ? image.checksum : image.checksum?.toLowerCase();
  return algorithm === undefined || algorithm === 'md5'
    ? { image_checksum: value }
    : { image_os_hash_algo: algorithm, image_os_hash_value: value };
}

export function instanceInfo(spec: HostSpec, image: HostImage): object {
  const capabilities = spec.bootMode === 'UEFISecureBoot' ? { secure_boot: 'true' } : {};
  if (image.format === 'live-iso') return { capabilities, boot_iso: image.url };
  return {
    capabilities,
    image_source: image.url,
    image_type: 'whole-disk',
    image_disk_format: image.format,
    ...checksum(image),
    root_device: rootDevice(spec),
  };
}

export function configDrive({ metadata }: BareMetalHost, { userData, networkData, metaData }: ConfigDrive): object {
  const { name, namespace, uid } = metadata;
  const names = { name, hostname: name, 'local-hostname': name, local_hostname: name };
  return {
    meta_data: { uuid: uid, ...names, 'metal3-name': name, 'metal3-namespace': namespace, ...metaData },
    user_data: userData,
    network_data: networkData,
  };
}
