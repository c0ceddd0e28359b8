/** The API server's own account: its processor seconds, and its writes, refused ones too, by verb, resource and code. */
export async function serverUsage(client) {
  const text = await client.text('/metrics');
  const writes = new Map();
  for (const [, list, count] of text.matchAll(/^apiserver_request_total\{(.*)\} (.*)$/gm)) {
    const labels = Object.fromEntries([...list.matchAll(/(\w+)="(.*?)"/g)].map((match) => match.slice(1)));
    // A review is asked for with a POST, but stores nothing.
    if (!/^(POST|PUT|PATCH|APPLY|DELETE)$/.test(labels.verb) || labels.resource.endsWith('reviews')) continue;
    const key = `${labels.verb} ${[labels.resource, labels.subresource].filter(Boolean).join('/')} ${labels.code}`;
    writes.set(key, (writes.get(key) ?? 0) + Number(count));
  }
  return { writes, cpu: Number(/^process_cpu_seconds_total (.*)$/m.exec(text)[1]) };
}

/** The writes between two readings, but for those to Leases. */
export function writesBetween(before, after) {
  return [...after.writes]
    .map(([key, count]) => [key, count - (before?.writes.get(key) ?? 0)])
    .filter(([key, count]) => count > 0 && !key.includes(' leases '));
}
