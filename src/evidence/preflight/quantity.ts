const SUFFIXES: Readonly<Record<string, number>> = {
  n: -9,
  u: -6,
  m: -3,
  '': 0,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const QUANTITY = /^([+-]?(?:\d+\.?\d*|\.\d+))(?:([KMGTPE])i|[eE]([+-]?\d+)|([numkMGTPE]?))$/;

/** A quantity such as `250m` or `1.5Gi`, in thousandths of its unit. Gives NaN for anything else. */
export function thousandths(quantity: string): number {
  const [, digits, binary, exponent, decimal = ''] = QUANTITY.exec(quantity) ?? [];
  // Moving the point in the text keeps 0.007 from becoming 7.000000000000001.
  const scaled = Number(`${digits}e${Number(exponent ?? SUFFIXES[decimal]) + 3}`);
  return Math.ceil(binary ? scaled * 1024 ** ('KMGTPE'.indexOf(binary) + 1) : scaled);
}
