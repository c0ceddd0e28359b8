import type { Offer } from '../picture/picture.ts';

export const VIEWS = {
  overview: { title: 'Overview', path: '/' },
  machines: { title: 'Machines', path: '/machines' },
  operators: { title: 'Operators', path: '/operators' },
  upgrade: { title: 'Upgrade', path: '/upgrade' },
  timeline: { title: 'Timeline', path: '/timeline' },
  search: { title: 'CI search', path: '/ci' },
} as const;

export type ViewName = keyof typeof VIEWS;

export function offeredViews({ cluster, runs }: Offer): ViewName[] {
  return (Object.keys(VIEWS) as ViewName[]).filter((name) => (name === 'search' ? runs : cluster));
}
