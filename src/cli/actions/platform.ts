import { simulatedConsole } from '../../console/simulated.ts';
import { ClusterDirectory } from '../../install/directory.ts';
import { runPlatform } from '../../install/platform-daemon.ts';
import { daemonLog } from '../../system/daemon-log.ts';
import { interruption } from '../interrupt.ts';

export function platform({ dir }: { dir: string }): Promise<void> {
  return runPlatform(new ClusterDirectory(dir), simulatedConsole, daemonLog(), interruption());
}
