import { type ReactNode, type SubmitEvent, useEffect, useState } from 'react';
import { navigate, useSearch } from 'wouter/use-browser-location';
import { DEFAULTS } from '../../monitor/ci/query.ts';
import { HOUR } from '../../system/duration.ts';
import type { Impact as Found } from '../picture/impact.ts';
import { VIEWS } from '../views/catalogue.ts';
import { Impact } from '../views/impact.tsx';
import { Panel } from '../views/parts.tsx';
import * as pf from '../views/patternfly.ts';
import { type Params, queryOf } from '../views/place.ts';

interface Field {
  readonly name: string;
  readonly title: string;
  readonly usual?: string;
  /** By value, the words for it. */
  readonly choices?: Readonly<Record<string, string>>;
}

const FIELDS: readonly Field[] = [
  { name: 'search', title: 'Regular expression' },
  {
    name: 'type',
    title: 'In',
    usual: DEFAULTS.type,
    choices: { junit: 'Test failures', 'build-log': 'Build logs', all: 'Both' },
  },
  {
    name: 'maxAge',
    title: 'Within',
    usual: `${DEFAULTS.maxAge / HOUR}h`,
    choices: { 0: 'Any time', '6h': '6 hours', '24h': '1 day', '48h': '2 days', '168h': '7 days', '336h': '14 days' },
  },
  { name: 'name', title: 'Jobs matching' },
  { name: 'excludeName', title: 'But not' },
  { name: 'context', title: 'Context lines', usual: String(DEFAULTS.context) },
];

function Input({ name, title, choices, first }: Field & { first: string }): ReactNode {
  const [value, setValue] = useState(first);
  const shared = { id: name, name, value, onChange: (_: unknown, typed: string) => setValue(typed) };
  return (
    <div>
      <label htmlFor={name}>{title}</label>
      {choices ? (
        <pf.FormSelect {...shared}>
          {Object.entries({ [first]: first, ...choices }).map(([choice, words]) => (
            <option key={choice} value={choice}>
              {words}
            </option>
          ))}
        </pf.FormSelect>
      ) : (
        <pf.TextInput {...shared} isRequired={name === 'search'} spellCheck={false} />
      )}
    </div>
  );
}

/** The result, or why there is none. It is undefined while the search runs. */
function useOutcome(query: string, round: number): Found | string | undefined {
  const [last, setLast] = useState<{ query: string; round: number; outcome: Found | string }>();
  useEffect(() => {
    const asking = new AbortController();
    if (!query) return undefined;
    void fetch(`/api/search${query}`, { signal: asking.signal })
      .then((answer): Promise<Found | string> => (answer.ok ? answer.json() : answer.text()))
      .catch(() => "the console's server does not answer.")
      .then((outcome) => asking.signal.aborted || setLast({ query, round, outcome }));
    return () => asking.abort();
  }, [query, round]);
  return last?.query === query && last.round === round ? last.outcome : undefined;
}

export function Search(): ReactNode {
  const query = useSearch();
  const params = new URLSearchParams(query);
  const [round, setRound] = useState(0);
  const outcome = useOutcome(params.has('search') ? query : '', round);
  // Back and Forward change the query under the form, which must then start from it again.
  const [submitted, setSubmitted] = useState({ query, key: 0 });
  if (submitted.query !== query) setSubmitted({ query, key: submitted.key + 1 });

  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const asked = queryOf(Object.fromEntries(new FormData(event.currentTarget)) as Params);
    setSubmitted({ ...submitted, query: asked });
    setRound(round + 1);
    navigate(VIEWS.search.path + asked, { replace: asked === query });
  }

  return (
    <>
      <h1>{VIEWS.search.title}</h1>
      <Panel>
        <form key={submitted.key} className="search" role="search" onSubmit={submit}>
          {FIELDS.map((field) => (
            <Input key={field.name} {...field} first={params.get(field.name) ?? field.usual ?? ''} />
          ))}
          <pf.Button type="submit">Search</pf.Button>
        </form>
      </Panel>
      {typeof outcome === 'object' && <Impact {...outcome} />}
      {typeof outcome === 'string' && (
        <pf.Alert variant="danger" isInline component="p" role="alert" title={`The search failed: ${outcome}`} />
      )}
      {outcome === undefined && params.has('search') && (
        <pf.EmptyState titleText="Searching" headingLevel="h2" icon={pf.Spinner} />
      )}
    </>
  );
}
