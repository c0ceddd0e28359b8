export const MIB = 2 ** 20;

/** Each is far above what real clusters produce. docs/evidence.md lists them. */
export const Limits = {
  /** Unpacked bytes for each packed byte, once `unpackedFreely` is spent. */
  unpackRatio: 500,
  unpackedFreely: 256 * MIB,
  unpackedBytes: 64 * 1024 * MIB,
  files: 2_000_000,
  /** Layers of tar, zip, gzip and xz around one file. */
  archiveLayers: 8,
  /** Text that is no dump, which is held in memory. */
  textBytes: 64 * MIB,
  textLines: 2_000_000,
  objectBytes: 32 * MIB,
  objectLines: 1_000_000,
  objectDepth: 100,
  /** Values in one object, with its aliases expanded. */
  objectValues: 1_000_000,
  yamlAliases: 100,
} as const;

export function inMib(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
