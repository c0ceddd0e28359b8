// Tables that were too wide for a terminal or a mail, put back one row to a line.

export interface PhysicalLine {
  readonly text: string;
  readonly number: number;
}

const HEADER = /^NAME(?:SPACE)? {2}[A-Z _()-]{20,300}$/;
const MORE_HEADER = /^(?!NAME(?:SPACE)? ) *[A-Z][A-Z _()-]*$/;
const FIRST_CELL = /^[a-z0-9][\w./-]* {2,}/;
const END = /^\s*$|^```|^~~~|^NAME(?:SPACE)? |^.{0,80}?[$#] ?(?:oc|kubectl) /;

function cellStarts(line: string): number[] {
  return [...line.matchAll(/(?<= {2})\S/g)].map(({ index }) => index);
}

/** A terminal cuts at its width, in the middle of a word too. An editor breaks between words, and so shifts the columns. */
function joinerFor(header: readonly string[], rows: readonly string[]): (pieces: readonly string[]) => string {
  const width = [...header, ...rows].reduce((most, { length }) => Math.max(most, length), 0);
  const glue = (pieces: readonly string[]): string => pieces.map((piece) => piece.padEnd(width)).join('');
  const columns = cellStarts(glue(header));
  const row = glue(rows.slice(0, header.length));
  const aligned = cellStarts(row).every((at) => columns.includes(at)) && columns.every((at) => row[at - 1] === ' ');
  return aligned ? glue : (pieces) => pieces.join(' ');
}

function* rejoined(header: readonly string[], body: readonly string[], first: number): Generator<PhysicalLine> {
  const join = joinerFor(header, body);
  const columns = cellStarts(header[0] ?? '');
  let row = { pieces: [...header], number: first };
  for (const [index, piece] of body.entries()) {
    const second = FIRST_CELL.exec(piece)?.[0].length;
    if (index === 0 || (second !== undefined && columns.includes(second))) {
      yield { text: join(row.pieces), number: row.number };
      row = { pieces: [], number: first + header.length + index };
    }
    row.pieces.push(piece);
  }
  yield { text: join(row.pieces), number: row.number };
}

/** A header that goes on in the next line shows that the rows do too. */
export function* unwrapped(lines: readonly string[]): Generator<PhysicalLine> {
  const skip = (from: number, belongs: (line: string) => boolean): number => {
    let at = from;
    while (at < lines.length && belongs(lines[at] ?? '')) at++;
    return at;
  };
  for (let at = 0; at < lines.length; ) {
    const text = lines[at] ?? '';
    const rows = HEADER.test(text) ? skip(at + 1, (line) => MORE_HEADER.test(line)) : at + 1;
    const end = rows > at + 1 ? skip(rows, (line) => !END.test(line)) : rows;
    if (rows > at + 1) yield* rejoined(lines.slice(at, rows), lines.slice(rows, end), at + 1);
    else yield { text, number: at + 1 };
    at = end;
  }
}
