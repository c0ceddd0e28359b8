const MAX_LENGTH = 63;

/** The text as near as a label can hold it, which takes fewer characters than a cloud's names do. */
export function labelValue(text: string): string {
  return text
    .replace(/[^\w.-]+/g, '-')
    .slice(0, MAX_LENGTH)
    .replace(/^[_.-]+|[_.-]+$/g, '');
}
