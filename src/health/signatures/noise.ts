// What the controllers of a healthy cluster log as errors all day, and then try again.

const HARMLESS: readonly RegExp[] = [
  /watch of \S+ ended with|too old resource version|Unable to decode an event from the watch stream|server sent GOAWAY/,
  /the object has been modified|client-side throttling|context canceled$/,
  /TLS handshake error from \S+ (EOF|read tcp)|\b(is|are) deprecated\b|Throttling request took/,
];

const PASSING: readonly RegExp[] = [
  /[Ff]ailed to (watch|list) \*\w+\.\w+.{0,500}(refused|EOF|timeout|reset by peer|unable to handle|could not find the requested)/,
  /etcdserver: leader changed|Throttling: Rate exceeded|use of closed network connection|error retrieving resource lock|^Error from server \(NotFound\)/,
];

export function isHarmless(text: string): boolean {
  return HARMLESS.some((pattern) => pattern.test(text));
}

/** It comes with every restart of an API server, so it means nothing in a cluster that is well or still installing. */
export function isPassing(text: string): boolean {
  return PASSING.some((pattern) => pattern.test(text));
}
