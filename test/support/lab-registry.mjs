// A registry that wants TLS and a login, and a proxy that leads to it alone. It prints each request that it grants.
// Usage: node lab-registry.mjs ADDRESS OCI_LAYOUT PEM_FILE LOGIN
import { readFileSync } from 'node:fs';
import { createServer as createProxy } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';

const [address, layout, pemFile, login] = process.argv.slice(2);
const pem = readFileSync(pemFile);

createServer({ cert: pem, key: pem }, ({ url, headers }, response) => {
  if (headers.authorization !== `Basic ${login}`)
    return response.writeHead(401, { 'www-authenticate': 'Basic realm="lab"' }).end();
  const [, kind, digest] = /\/(manifests|blobs)\/sha256:([0-9a-f]+)/.exec(url) ?? [];
  if (!digest) return response.writeHead(404).end();
  console.log(`registry ${url}`);
  const body = readFileSync(`${layout}/blobs/sha256/${digest}`);
  const type = kind === 'manifests' ? 'application/vnd.oci.image.manifest.v1+json' : 'application/octet-stream';
  response.writeHead(200, { 'content-type': type, 'content-length': body.length }).end(body);
}).listen(5000, address);

createProxy()
  .on('connect', ({ url }, client) => {
    if (url !== `${address}:5000`) return client.destroy();
    console.log(`proxy ${url}`);
    const upstream = connect(5000, address, () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ])
      from.on('error', () => to.destroy()).pipe(to);
  })
  .listen(3128, address);
