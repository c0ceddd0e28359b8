// clouds.yaml and secure.yaml, from where OpenStack's own tools take them.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import {
  badCredentials,
  type CloudsFile,
  type Credentials,
  readCloudEntry,
} from '../../providers/openstack/credentials.ts';
import { Exit, messageOf, SlipwayError } from '../../system/errors.ts';

type Environment = Readonly<Record<string, string | undefined>>;

function folders({ HOME = homedir(), XDG_CONFIG_HOME, XDG_CONFIG_DIRS }: Environment): string[] {
  const bases = [XDG_CONFIG_HOME, join(HOME, '.config'), ...(XDG_CONFIG_DIRS || '/etc/xdg').split(':'), '/etc'];
  return [...new Set([process.cwd(), ...bases.flatMap((base) => (base ? join(base, 'openstack') : []))])];
}

function contentOf(file: string): Promise<string> {
  return readFile(file, 'utf8').catch((error: unknown) => {
    throw badCredentials(file, '', `cannot be read: ${messageOf(error)}`);
  });
}

/** A file that the environment names must exist, lest another cloud's credentials be used in its place. */
async function firstFile(stem: string, named: string | undefined, env: Environment): Promise<CloudsFile | undefined> {
  const usual = folders(env).flatMap((folder) =>
    ['yaml', 'yml', 'json'].map((type) => join(folder, `${stem}.${type}`)),
  );
  const file = named ? resolve(named) : usual.find((path) => existsSync(path));
  return file === undefined ? undefined : { file, content: await contentOf(file) };
}

export async function findCredentials(cloud: string, env: Environment): Promise<Credentials> {
  const clouds = await firstFile('clouds', env.OS_CLIENT_CONFIG_FILE, env);
  if (!clouds) {
    throw new SlipwayError('NoCloudsFile', `there is no clouds.yaml in ${folders(env).join(', ')}`, {
      exit: Exit.badConfig,
      remedy: "Download it from the cloud's dashboard to one of these folders, or name it in OS_CLIENT_CONFIG_FILE.",
    });
  }
  const secure = await firstFile('secure', env.OS_CLIENT_SECURE_FILE, env);
  const { cacert = env.OS_CACERT, region_name = env.OS_REGION_NAME, ...entry } = readCloudEntry(cloud, clouds, secure);
  const ca = cacert ? await contentOf(cacert.replace(/^~(?=\/)/, env.HOME ?? homedir())) : undefined;
  // Only the certificates go to the cluster, though the file may also hold a key.
  const certificates = ca?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (cacert && !certificates) throw badCredentials(cacert, '', 'holds no PEM certificate');
  return { ...entry, region_name: region_name || undefined, ca: certificates?.join('\n') };
}
