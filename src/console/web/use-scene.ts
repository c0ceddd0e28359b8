import { useEffect, useState, useSyncExternalStore } from 'react';
import { SECOND } from '../../system/duration.ts';
import type { Scene } from '../picture/picture.ts';

/** The server speaks every three seconds, even with nothing to say. */
const SILENCE = 10 * SECOND;
const RETRY = SECOND;

export interface Reception {
  readonly scene?: Scene;
  /** Set while the console's server cannot be heard: when it last was. */
  readonly lostAt?: number;
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener('visibilitychange', listener);
  return () => document.removeEventListener('visibilitychange', listener);
}

/** An EventSource does not say why it was refused. If the login has ended, the page that asks for one is loaded. */
async function reloadIfLoggedOut(): Promise<void> {
  const answer = await fetch('/', { method: 'HEAD' }).catch(() => undefined);
  if (answer?.status === 401) location.reload();
}

/** Keeps a stream open until the function that it returns is called. */
function follow(url: string, onChange: (change: Partial<Scene>) => void, onLoss: () => void): () => void {
  let source: EventSource | undefined;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function next(step: () => void, ms: number): void {
    clearTimeout(timer);
    timer = setTimeout(step, ms);
  }

  function lose(): void {
    if (source?.readyState === EventSource.CLOSED) void reloadIfLoggedOut();
    source?.close();
    onLoss();
    next(open, RETRY);
  }

  function open(): void {
    source = new EventSource(url);
    source.onerror = lose;
    source.onmessage = ({ data }: MessageEvent<string>) => {
      onChange(JSON.parse(data) as Partial<Scene>);
      next(lose, SILENCE);
    };
    next(lose, SILENCE);
  }

  open();
  return () => {
    clearTimeout(timer);
    source?.close();
  };
}

/** The scene, kept current while the tab is in view. A browser allows a server six streams, so hidden tabs hold none. */
export function useScene(wanted: boolean, withTimeline: boolean): Reception {
  const [reception, setReception] = useState<Reception & { heardAt: number }>({ heardAt: Date.now() });
  const visible = useSyncExternalStore(onVisibility, () => !document.hidden);
  useEffect(() => {
    if (!wanted || !visible) return undefined;
    const onLoss = (): void => setReception((last) => ({ ...last, lostAt: last.heardAt }));
    // Back from a long time hidden, what is on the page is old until the stream says otherwise.
    setReception((last) =>
      last.scene && Date.now() - last.heardAt > SILENCE ? { ...last, lostAt: last.heardAt } : last,
    );
    let whole = false;
    const onChange = (change: Partial<Scene>): void => {
      whole ||= change.report !== undefined;
      if (whole) setReception(({ scene }) => ({ scene: { ...scene, ...change } as Scene, heardAt: Date.now() }));
    };
    return follow(`/api/scene${withTimeline ? '?timeline' : ''}`, onChange, () => {
      whole = false;
      onLoss();
    });
  }, [wanted, visible, withTimeline]);
  return reception;
}
