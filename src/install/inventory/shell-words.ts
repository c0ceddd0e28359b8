const PIECE =
  /(?<space>[ \t\r\n]+)|'(?<single>[^']*)'|"(?<double>(?:\\.|[^"\\])*)"|\\(?<escaped>.)|#|[^ \t\r\n'"\\#]+/sy;

/**
 * Splits text as a POSIX shell does, but expands nothing. With `comments`, an unquoted `#` ends the text even inside
 * a word, as it does for Ansible. Gives undefined if a quote is left open or the text ends in a backslash.
 */
export function shellWords(text: string, { comments = false } = {}): string[] | undefined {
  const words: string[] = [];
  let inWord = false;
  PIECE.lastIndex = 0;
  while (PIECE.lastIndex < text.length) {
    const match = PIECE.exec(text);
    if (!match) return undefined;
    if (comments && match[0] === '#') break;
    const { space, single, double, escaped } = match.groups ?? {};
    const piece = single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? match[0];
    if (!space) words.push((inWord ? words.pop() : '') + piece);
    inWord = !space;
  }
  return words;
}
