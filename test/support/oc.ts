import { execa } from 'execa';

/** The real `oc`, from $OC or the PATH, aimed at a cluster. It gives standard output, and throws on failure. */
export function ocFor({ kubeconfig, root }) {
  return async (...args) => {
    const options = { env: { KUBECONFIG: kubeconfig, KUBECACHEDIR: `${root}/oc-cache` } };
    return (await execa(process.env.OC ?? 'oc', args, options)).stdout;
  };
}
