import { dump } from 'js-yaml';
import { planInstall } from '../../../src/install/config/plan-install.ts';
import { InvalidInput } from '../../../src/system/errors.ts';

export const PULL_SECRET = '{"auths":{"registry.example.test":{"auth":"c2VzYW1l"}}}';

/** A local config as text, with the given top-level fields in place of its own. */
export function config(fields = {}) {
  return dump({ apiVersion: 'v1', metadata: { name: 'demo' }, platform: { local: {} }, ...fields });
}

export function plan(text, rehearse = false) {
  return planInstall(text, { file: 'install-config.yaml', rehearse });
}

/** The errors as `line path: message`; none if the config is good. */
export function errorsOf(text, rehearse = false) {
  try {
    plan(text, rehearse);
    return [];
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return error.problems.map(({ line, path, message }) => `${line} ${path}: ${message}`);
  }
}

export function remarksOf(text, rehearse = false) {
  return plan(text, rehearse).remarks.map(({ kind, path }) => `${kind} ${path}`);
}
