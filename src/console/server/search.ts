import type { Context } from 'hono';
import { SEARCH_TYPES, type SearchOptions } from '../../monitor/ci/query.ts';
import { searchRuns } from '../../monitor/ci/search.ts';
import { parseDuration } from '../../system/duration.ts';
import { messageOf, SlipwayError } from '../../system/errors.ts';
import { printable } from '../../system/text.ts';
import { impactOf } from '../picture/impact.ts';

export type Runs = Pick<SearchOptions, 'runs' | 'at'>;

function refuse(message: string): never {
  throw new SlipwayError('Usage', message);
}

function isType(type: string): type is keyof typeof SEARCH_TYPES {
  return Object.hasOwn(SEARCH_TYPES, type);
}

/** The parameters have the names that they have in OpenShift's CI search. */
function queryOf(params: Readonly<Partial<Record<string, string>>>): Omit<SearchOptions, 'runs'> {
  const { search, type, maxAge, name, excludeName, context, maxMatches } = params;
  const age = maxAge === '0' ? 0 : parseDuration(maxAge ?? '');
  return {
    pattern: search || refuse('give a regular expression to search for'),
    type:
      type === undefined || isType(type)
        ? type
        : refuse(`the type must be one of ${Object.keys(SEARCH_TYPES).join(', ')}`),
    maxAge: maxAge === undefined ? undefined : (age ?? refuse('the age must be a duration, such as 48h, or 0 for any')),
    name,
    excludeName,
    context: context === undefined ? undefined : Number(context),
    maxMatches: maxMatches === undefined ? undefined : Number(maxMatches),
  };
}

/** A search ends when the browser that asked for it stops waiting. */
export async function answerSearch(context: Context, runs: Runs): Promise<Response> {
  try {
    const result = await searchRuns({ ...queryOf(context.req.query()), ...runs, signal: context.req.raw.signal });
    return context.body(printable(JSON.stringify(impactOf(result))), 200, { 'content-type': 'application/json' });
  } catch (error) {
    const known = error instanceof SlipwayError ? error : undefined;
    return context.text([`${messageOf(error)}.`, known?.remedy].join(' ').trim(), known ? 400 : 500);
  }
}
