import { MACHINE_NAMESPACE as namespace } from '../../src/api/names.ts';
import { BareMetalHosts, Secrets } from '../../src/api/resources.ts';
import { pause } from '../../src/system/waiting.ts';
import { conditionOf } from './machines.ts';

/** A BareMetalHost of a running cluster, as its user handles it. */
export function hostOn(client, name) {
  const get = () => client.get(BareMetalHosts, { namespace, name });
  const patch = (changes) => client.patch(BareMetalHosts, { namespace, name }, changes);
  return {
    name,
    get,
    patch,
    annotate: (annotations) => patch({ metadata: { annotations } }),
    delete: () => client.delete(BareMetalHosts, { namespace, name }),
    setPassword: (password) =>
      client.patch(Secrets, { namespace, name: `${name}-bmc-secret` }, { stringData: { password } }),
    /** Its status in brief. */
    look: async () => {
      const host = await get();
      const { provisioning, operationalStatus, errorType, errorMessage, poweredOn } = host?.status ?? {};
      return {
        state: host ? provisioning?.state : 'gone',
        status: operationalStatus,
        error: errorType && `${errorType}: ${errorMessage}`,
        waiting: conditionOf(host, 'Progressing')?.message,
        annotations: Object.keys(host?.metadata.annotations ?? {}),
        poweredOn,
      };
    },
  };
}

/** Follows the output of a command that is running. */
export function follow(command) {
  let output = '';
  command.all.on('data', (chunk) => {
    output += chunk;
  });
  return {
    output: () => output,
    kill: () => command.kill('SIGKILL') && command,
    /** Returns once the command has said it, and throws with all that it said if it ends first. */
    says: async (pattern) => {
      while (!pattern.test(output)) {
        if (command.exitCode !== null) throw new Error(`the command ended without saying ${pattern}:\n${output}`);
        await pause(50);
      }
    },
  };
}
