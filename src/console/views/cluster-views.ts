import type { ComponentType } from 'react';
import type { Scene } from '../picture/picture.ts';
import type { ViewName } from './catalogue.ts';
import { Machines } from './machines.tsx';
import { Operators } from './operators.tsx';
import { Overview } from './overview.tsx';
import { Timeline } from './timeline/timeline.tsx';
import { Upgrade } from './upgrade.tsx';

export const CLUSTER_VIEWS: Readonly<Record<Exclude<ViewName, 'search'>, ComponentType<Scene>>> = {
  overview: Overview,
  machines: Machines,
  operators: Operators,
  upgrade: Upgrade,
  timeline: Timeline,
};
