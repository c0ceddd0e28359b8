import { createContext, use } from 'react';
import { VIEWS, type ViewName } from './catalogue.ts';

export type Params = Readonly<Record<string, string | undefined>>;

/** The address that the browser is at. Whatever a view lets people choose is kept there, so that it can be linked to. */
export interface Place {
  readonly params: URLSearchParams;
  /** Sets parameters, or removes those that are empty, without adding to the history. */
  readonly change: (params: Params) => void;
}

/** There is none in a report: all its views are on one page, and it runs no script. */
export const PlaceContext = createContext<Place | undefined>(undefined);

export function usePlace(): Place | undefined {
  return use(PlaceContext);
}

export function queryOf(params: Params): string {
  const query = new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return query.size > 0 ? `?${query.toString()}` : '';
}

export function useHref(): (view: ViewName, params?: Params, anchor?: string) => string {
  const place = usePlace();
  return (view, params = {}, anchor) =>
    place ? `${VIEWS[view].path}${queryOf(params)}${anchor ? `#${anchor}` : ''}` : `#${anchor ?? view}`;
}
