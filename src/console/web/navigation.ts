import { type MouseEvent, useEffect, useRef } from 'react';
import { navigate, usePathname, useSearch } from 'wouter/use-browser-location';
import { type Place, queryOf } from '../views/place.ts';

export function useAddress(): Place & { readonly path: string } {
  const [path, params] = [usePathname(), new URLSearchParams(useSearch())];
  return {
    path,
    params,
    change: (changes) => navigate(path + queryOf({ ...Object.fromEntries(params), ...changes }), { replace: true }),
  };
}

/** The views use plain links, since a report has no script. Here, a plain click on one does not load the page anew. */
export function followLink(event: MouseEvent): void {
  const href = (event.target as Element).closest('a')?.getAttribute('href');
  if (!href?.startsWith('/') || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  navigate(href);
  scrollTo(0, 0);
}

/** Does what loading a page would: goes to the fragment once it is there, and starts the keyboard at the new content. */
export function useArrival(path: string, ready: boolean): void {
  const firstPath = useRef<string | undefined>(path);
  useEffect(() => {
    if (firstPath.current !== path) {
      firstPath.current = undefined;
      document.getElementById('main')?.focus({ preventScroll: true });
    }
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }, [path, ready]);
}
