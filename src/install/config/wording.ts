// Kubernetes' field errors, which are also upstream's. No other code puts the user's text into a message.

const SHOWABLE = /^[\p{L}\p{N} _.,:/+*()-]{1,100}$/u;

/** Whether the text is short and plain: no control code, and nothing like a key, a token or a URL with a login. */
function isShowable(text: string): boolean {
  return SHOWABLE.test(text) && !/password|secret/i.test(text);
}

function headed(heading: string, value: string | number | undefined, detail?: string): string {
  const shown = value !== undefined && isShowable(String(value)) ? JSON.stringify(value) : undefined;
  return [heading, shown, detail].filter(Boolean).join(': ');
}

/** Pass no value for a secret. */
export function invalid(value: string | number | undefined, detail: string): string {
  return headed('Invalid value', value, detail);
}

export function required(detail: string): string {
  return `Required value: ${detail}`;
}

export function forbidden(detail: string): string {
  return `Forbidden: ${detail}`;
}

export function duplicate(value: string | undefined): string {
  return headed('Duplicate value', value);
}

export function unsupported(value: string | undefined, supported: readonly string[]): string {
  const detail = `supported values: ${supported.map((name) => `"${name}"`).join(', ')}`;
  return headed('Unsupported value', value, detail + didYouMean(closest(value ?? '', supported)));
}

export function didYouMean(suggestion: string | undefined): string {
  return suggestion === undefined ? '' : `; did you mean "${suggestion}"?`;
}

/** Says which `${VARIABLE}` the text still holds, if any. */
export function unfilledPlaceholder(text: string): string | undefined {
  const name = /\$\{([A-Za-z_]\w{0,99})(?::?[-=?][^}]{0,200})?\}/.exec(text)?.[1];
  return name && `the placeholder \${${name}} was not filled in; replace it with its value`;
}

/** How many letters must be added, dropped, changed or swapped with a neighbour to turn one word into the other. */
function editDistance(a: string, b: string): number {
  const rows: number[][] = [];
  const at = (i: number, j: number): number => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? Infinity));
  for (let i = 1; i <= a.length; i++) {
    const row: number[] = (rows[i] = []);
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const changed = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      row[j] = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, changed, swapped ? at(i - 2, j - 2) + 1 : Infinity);
    }
  }
  return at(a.length, b.length);
}

/** The known word that the typed one most likely stands for, if any is near enough. */
export function closest(typed: string, known: readonly string[]): string | undefined {
  const word = typed.toLowerCase();
  let best = {
    name: undefined as string | undefined,
    distance: Math.max(1, Math.min(3, Math.floor(word.length / 3))) + 1,
  };
  for (const name of known.filter(({ length }) => Math.abs(length - word.length) <= 3)) {
    const distance = editDistance(word, name.toLowerCase());
    if (distance < best.distance) best = { name, distance };
  }
  return best.name ?? known.find((name) => word.length >= 3 && name.toLowerCase().startsWith(word));
}
