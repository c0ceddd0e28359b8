// must-gather's `timestamp` file has a line for each start and end, as Go prints a time.
const GO_TIME = /^(\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d(?:\.\d+)?) ([+-]\d\d)(\d\d)\b/gm;

export function timesIn(text: string): number[] {
  return [...text.matchAll(GO_TIME)]
    .map(([, day, time, hours, minutes]) => Date.parse(`${day}T${time}${hours}:${minutes}`))
    .filter((ms) => ms > 0);
}

export function timestampLine(ms: number): string {
  return `${new Date(ms).toISOString().replace('T', ' ').replace('Z', '')} +0000 UTC\n`;
}
