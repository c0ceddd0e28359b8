export const MAX_FILE_BYTES = 8 * 1024 * 1024;
export const MAX_HOSTS = 50_000;
/** Each host and each of its variables counts once for every line that names it, with ranges expanded. */
export const MAX_ENTRIES = 1_000_000;
/** Of groups within groups, folders within folders and values within values. */
export const MAX_DEPTH = 64;
/** In one YAML file, with aliases expanded. */
export const MAX_VALUES = 1_000_000;
export const MAX_PATTERN_LENGTH = 1024;
