/** Without the characters that steer a terminal, reorder text or are illegal in XML. */
export function printable(text: string): string {
  // Most text is plain ASCII, which is much quicker to tell.
  if (!/[^ -~]/.test(text)) return text;
  return text.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}\uFFFE\uFFFF]/gu, ' ');
}

/** The text as one word of a command that the user may paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
