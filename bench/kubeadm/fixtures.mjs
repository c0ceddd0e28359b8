// The tests' hosts and workload, and the product's image writer.
import { importSources } from '../sources.mjs';

const FILES = [
  'test/support/ssh-lab.ts',
  'test/real/real-cluster.ts',
  'src/node/agent/layout.ts',
  'src/node/agent/programs.ts',
  'src/node/images/libraries.ts',
  'src/node/images/oci.ts',
  'src/release/binaries.ts',
  'src/release/releases.ts',
  'src/system/log.ts',
];

export default await importSources('kubeadm', FILES);
