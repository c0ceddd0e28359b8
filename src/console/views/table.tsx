import '@patternfly/react-styles/css/components/Table/table.css';
import { type ReactNode, useState } from 'react';
import * as pf from './patternfly.ts';
import { usePlace } from './place.ts';

const PAGE = 50;
const MOST_IN_REPORT = 2000;

/** The first rows of a list, and a button for more. A report has no buttons, so it starts with far more. */
export function usePage<T>(rows: readonly T[], size = PAGE): [shown: readonly T[], more: ReactNode] {
  const place = usePlace();
  const [limit, setLimit] = useState(place ? size : MOST_IN_REPORT);
  if (rows.length <= limit) return [rows, undefined];
  return [
    rows.slice(0, limit),
    <p key="more" className="more">
      Showing {limit} of {rows.length}.{' '}
      {place ? (
        <pf.Button variant="link" isInline onClick={() => setLimit(limit * 4)}>
          Show more
        </pf.Button>
      ) : (
        'To see them all, open the input with slipway console.'
      )}
    </p>,
  ];
}

/** A search field, and the test that what is typed into it makes: a text must hold every word. */
export function useFilter(label: string): [matches: (...texts: (string | undefined)[]) => boolean, field: ReactNode] {
  const place = usePlace();
  const typed = place?.params.get('filter') ?? '';
  const words = typed.toLowerCase().split(/\s+/);
  return [
    (...texts) => words.every((word) => texts.some((text) => text?.toLowerCase().includes(word))),
    place && (
      <div className="filter">
        <pf.TextInput
          type="search"
          aria-label={label}
          placeholder={label}
          value={typed}
          onChange={(_, filter) => place.change({ filter })}
        />
      </div>
    ),
  ];
}

interface TableProps<T> {
  readonly label: string;
  readonly rows: readonly T[];
  /** By its title, what each column shows of a row. The first names the row. */
  readonly columns: Readonly<Record<string, (row: T) => ReactNode>>;
  readonly keyOf: (row: T) => string;
  readonly className?: string;
  readonly pageSize?: number;
}

/** A column with nothing in it is left out. On a narrow screen each row becomes a list, with the titles beside the values. */
export function Table<T>({ label, rows, columns, keyOf, className = '', pageSize }: TableProps<T>): ReactNode {
  const [shown, more] = usePage(rows, pageSize);
  if (rows.length === 0) return <p className="subtle">Nothing matches.</p>;
  const filled = Object.entries(columns).filter(([, cell]) => shown.some((row) => (cell(row) ?? '') !== ''));
  return (
    <>
      <table className={`pf-v6-c-table pf-m-compact ${className}`} aria-label={label}>
        <thead className="pf-v6-c-table__thead">
          <tr className="pf-v6-c-table__tr">
            {filled.map(([title]) => (
              <th key={title} scope="col" className="pf-v6-c-table__th">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="pf-v6-c-table__tbody">
          {shown.map((row) => (
            <tr key={keyOf(row)} className="pf-v6-c-table__tr">
              {filled.map(([title, cell], index) =>
                index === 0 ? (
                  <th key={title} scope="row" className="pf-v6-c-table__td">
                    {cell(row)}
                  </th>
                ) : (
                  <td key={title} data-label={title} className="pf-v6-c-table__td">
                    {cell(row)}
                  </td>
                ),
              )}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </>
  );
}

export function byName({ name }: { name: string }): string {
  return name;
}
