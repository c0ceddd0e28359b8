/** Hides the user and password of every URL in the text. */
export function withoutCredentials(text: string): string {
  return text.replace(/:\/\/\S*@/g, '://');
}
