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
  const [reception, setReception] = useState<Reception & { heardAt: number }>({ heardAt: 0 });
  const visible = useSyncExternalStore(onVisibility, () => !document.hidden);
  useEffect(() => {
    if (!wanted || !visible) return undefined;
    /** Heartbeats vouch for the page only once this stream has brought a scene. */
    let current = false;

    function onChange(change: Partial<Scene>): void {
      const heardAt = Date.now();
      current ||= change.report !== undefined;
      if (current) setReception(({ scene }) => ({ scene: { ...scene, ...change } as Scene, heardAt }));
    }

    function onLoss(): void {
      current = false;
      setReception((last) => ({ ...last, lostAt: last.heardAt }));
    }

    // After a long time hidden, what is on the page is old. The stream has a moment to replace it.
    const cutoff = Date.now() - SILENCE;
    const doubt = setTimeout(
      () => setReception((last) => (last.scene && last.heardAt < cutoff ? { ...last, lostAt: last.heardAt } : last)),
      RETRY,
    );
    const close = follow(`/api/scene${withTimeline ? '?timeline' : ''}`, onChange, onLoss);
    return () => {
      clearTimeout(doubt);
      close();
    };
  }, [wanted, visible, withTimeline]);
  return reception;
}
