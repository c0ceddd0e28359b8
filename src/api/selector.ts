import type { Labels } from './meta.ts';

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Requirement[];
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const exact = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: '=', values: [value] }));
  return [...exact, ...matchExpressions];
}

/** An empty selector matches everything; an unknown operator matches nothing. */
export function matches(selector: LabelSelector, labels: Labels = {}): boolean {
  return requirementsOf(selector).every(({ key, operator, values = [] }) => {
    const present = Object.hasOwn(labels, key);
    const listed = present && values.includes(labels[key] ?? '');
    if (operator === '=' || operator === 'In') return listed;
    if (operator === 'NotIn') return !listed;
    return operator === (present ? 'Exists' : 'DoesNotExist');
  });
}

/** The selector as `oc get -l` takes it. */
export function selectorText(selector: LabelSelector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      if (operator === '=') return `${key}=${values.join()}`;
      if (operator === 'Exists') return key;
      return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join()})`;
    })
    .join();
}
