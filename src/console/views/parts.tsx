// The small pieces that every view is made of.
import type { ReactNode } from 'react';
import { NO_YEAR } from '../../evidence/ci/read-interval.ts';
import { timestamp } from '../../system/duration.ts';
import type { CauseLink, Completion, Mark } from '../picture/picture.ts';
import * as pf from './patternfly.ts';
import { useHref } from './place.ts';

/** Each tone has a shape of its own, so that none is told by colour alone. */
const ICONS = {
  good: pf.CheckCircleIcon,
  waiting: pf.InProgressIcon,
  bad: pf.ExclamationCircleIcon,
  idle: pf.OutlinedCircleIcon,
};

export function Status({ tone, text }: Mark): ReactNode {
  const Icon = ICONS[tone];
  return (
    <span className={`status ${tone}`}>
      <Icon />
      <span>{text}</span>
    </span>
  );
}

export function ToCause({ cause }: { cause?: CauseLink }): ReactNode {
  const href = useHref();
  return cause && <a href={href('overview', {}, cause.anchor)}>{cause.code}</a>;
}

/** Times are in UTC, as they are in the logs that people will compare them with. Some of those give no year. */
export function timeText(at: number): string {
  return timestamp(at).replace(`${NO_YEAR}-`, '').replace('T', ' ').replace('Z', ' UTC');
}

export function Time({ at }: { at?: number }): ReactNode {
  return at !== undefined && <time dateTime={timestamp(at)}>{timeText(at)}</time>;
}

export function Section({
  title,
  tools,
  children,
}: {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section">
      <div className="bar">
        <h2>{title}</h2>
        {tools}
      </div>
      {children}
    </section>
  );
}

export function Panel({
  id,
  className,
  children,
}: {
  id?: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <pf.Card id={id} className={className} isCompact>
      <pf.CardBody className="stack">{children}</pf.CardBody>
    </pf.Card>
  );
}

export function Nothing({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <Panel>
      <pf.EmptyState titleText={title} headingLevel="h3" variant="sm">
        <pf.EmptyStateBody>{children}</pf.EmptyStateBody>
      </pf.EmptyState>
    </Panel>
  );
}

export function Meter({ title, done, total }: Completion & { title: string }): ReactNode {
  const text = `${done} of ${total}`;
  return <pf.Progress title={title} value={done} max={Math.max(1, total)} label={text} valueText={text} size="sm" />;
}
