// What stands around the views, in the console and in a report alike.
import type { ReactNode } from 'react';
import type { Report } from '../../health/report.ts';
import type { Source } from '../picture/picture.ts';
import { VERDICT_WORDS } from '../report/words.ts';
import { VIEWS, type ViewName } from './catalogue.ts';
import { Status, Time } from './parts.tsx';
import { useHref } from './place.ts';

const TONES = { healthy: 'good', progressing: 'waiting', 'needs-action': 'bad' } as const;

interface MastheadProps {
  readonly views: readonly ViewName[];
  readonly current?: ViewName;
  readonly source?: Source;
  readonly children?: ReactNode;
}

export function Masthead({ views, current, source, children }: MastheadProps): ReactNode {
  const href = useHref();
  return (
    <header className="masthead">
      <a className="skip" href="#main">
        Skip to content
      </a>
      <div className="bar">
        <span className="brand">Slipway</span>
        <span className="source subtle">
          {source?.name}
          {source?.kind === 'files' && source.capturedAt !== undefined && (
            <>
              , captured <Time at={source.capturedAt} />
            </>
          )}
        </span>
        {children}
      </div>
      <nav aria-label="Views">
        {views.map((view) => (
          <a key={view} href={href(view)} aria-current={view === current ? 'page' : undefined}>
            {VIEWS[view].title}
          </a>
        ))}
      </nav>
    </header>
  );
}

/** A verdict that may be out of date loses its colour, and says that it is the last one known. */
export function Verdict({ report, outdated }: { report: Report; outdated?: boolean }): ReactNode {
  const tone = outdated ? 'idle' : TONES[report.verdict];
  return (
    <div className={`verdict ${tone}`} aria-live="polite">
      <h1>
        <Status tone={tone} text={`${outdated ? 'Last known: ' : ''}${VERDICT_WORDS[report.verdict]}`} />
      </h1>
      <p>{report.summary}</p>
    </div>
  );
}
