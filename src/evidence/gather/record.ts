/** The file in which `gather` records what it could not collect. */
export const GATHER_RECORD = 'slipway-gather.json';

export interface GatherRecord {
  readonly unreachable?: { readonly server: string; readonly reason: string };
  readonly unchecked: readonly string[];
}
