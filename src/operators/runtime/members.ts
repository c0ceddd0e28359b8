import { type Condition, statusOf } from '../../api/conditions.ts';
import { type Controller, type ControllerState, type Environment, runController } from '../../kube/controller.ts';
import type { Assessment, Check, Finding } from './operator.ts';
import { rest } from './rest.ts';

/** A running controller or check, as its operator's status sees it. */
export interface Member {
  readonly name: string;
  /** Why it has nothing to say yet, if it has not. */
  readonly silence: () => string | undefined;
  readonly conditions: () => Condition[];
  readonly reached?: () => Assessment['reached'];
}

const SHOWN_ERRORS = 5;

function syncCondition(name: string, state: ControllerState): Condition {
  const errors = state.errors();
  const more = errors.length > SHOWN_ERRORS ? [`and ${errors.length - SHOWN_ERRORS} more`] : [];
  const message = [...errors.slice(0, SHOWN_ERRORS), ...more].join('\n');
  return { type: `${name}SyncDegraded`, status: statusOf(errors.length > 0), reason: 'Error', message };
}

export function startController(controller: Controller, environment: Environment, onChange: () => void): Member {
  const state = runController(controller, environment, onChange);
  return {
    name: controller.name,
    silence: state.waitingFor,
    conditions: () => [syncCondition(controller.name, state)],
  };
}

export function startCheck({ name, setup }: Check, environment: Environment, onChange: () => void): Member {
  let latest: Assessment | undefined;
  const controller: Controller = {
    name,
    setup: (context) => {
      const assess = setup({
        ...context,
        watch: (informer, keysOf) =>
          context.watch(informer, (object) => (keysOf?.(object).length === 0 ? [] : ['check'])),
      });
      context.enqueue('check');
      return async () => {
        latest = await assess();
        onChange();
        await rest(context);
        return latest.after === undefined ? undefined : { after: latest.after };
      };
    },
  };
  const state = runController(controller, environment, onChange);
  const condition = (type: string, { status, ...why }: Finding): Condition => ({
    type: name + type,
    status: statusOf(status),
    ...why,
  });
  return {
    name,
    reached: () => latest?.reached,
    silence: () => (latest ? undefined : (state.waitingFor() ?? state.errors()[0] ?? 'its first pass has not ended')),
    conditions: () => [
      syncCondition(name, state),
      ...(latest
        ? [
            condition('Available', latest.available),
            condition('Progressing', latest.progressing),
            condition('Degraded', latest.degraded),
          ]
        : []),
    ],
  };
}
