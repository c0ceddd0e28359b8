/** Holds each pod's namespaces open. It also has `mkdir` and `rm`, with which volumes are made and removed. */
export const PAUSE_IMAGE = 'docker.io/slipway/pause:1';

export function consoleImageName(release: string): string {
  return `docker.io/slipway/console:${release}`;
}

/** Tells it by the name of its archive. */
export function isConsoleImage(archive: string): boolean {
  return /(^|\/)console-[^/]*$/.test(archive);
}
