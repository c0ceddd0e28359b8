import type { ReactNode } from 'react';
import type { Offer } from '../picture/picture.ts';
import { VERDICT_WORDS } from '../report/words.ts';
import { offeredViews, VIEWS, type ViewName } from '../views/catalogue.ts';
import { CLUSTER_VIEWS } from '../views/cluster-views.ts';
import { Masthead, Verdict } from '../views/frame.tsx';
import { timeText } from '../views/parts.tsx';
import * as pf from '../views/patternfly.ts';
import { PlaceContext } from '../views/place.ts';
import { followLink, useAddress, useArrival } from './navigation.ts';
import { Search } from './search.tsx';
import { type Reception, useScene } from './use-scene.ts';

/** Why what is on the page may no longer be true, if it may not. */
function staleness({ scene, lostAt }: Reception): string | undefined {
  if (lostAt !== undefined)
    return `The console's server does not answer.${scene ? ` This is what it showed at ${timeText(lostAt)}.` : ''}`;
  const stale = scene?.source.kind === 'live' ? scene.source.stale : undefined;
  if (!stale) return undefined;
  const shown =
    stale.since === undefined ? '' : ` Machines, operators and versions are as at ${timeText(stale.since)}.`;
  return `The cluster cannot be read.${shown}`;
}

function Freshness({ reception }: { reception: Reception }): ReactNode {
  if (staleness(reception)) return <pf.Label status="warning">Stale</pf.Label>;
  if (!reception.scene) return undefined;
  return reception.scene.source.kind === 'live' ? (
    <pf.Label color="green">Live</pf.Label>
  ) : (
    <pf.Label>Snapshot</pf.Label>
  );
}

function Cluster({ view, reception }: { view: keyof typeof CLUSTER_VIEWS; reception: Reception }): ReactNode {
  const { scene, lostAt } = reception;
  const stale = staleness(reception);
  const View = CLUSTER_VIEWS[view];
  return (
    <>
      {scene && <Verdict report={scene.report} outdated={lostAt !== undefined} />}
      {stale && (
        <pf.Alert variant="warning" isInline title="This page is stale" component="p" role="alert">
          {stale} It catches up by itself as soon as it can.
        </pf.Alert>
      )}
      {scene ? (
        <div className={stale ? 'view stale' : 'view'}>
          <View {...scene} />
        </div>
      ) : (
        <pf.EmptyState titleText="Reading the cluster" headingLevel="h1" icon={pf.Spinner} />
      )}
    </>
  );
}

function titleOf(view: ViewName | undefined, { scene, lostAt }: Reception): string {
  const verdict = scene && (lostAt === undefined ? VERDICT_WORDS[scene.report.verdict] : 'Stale');
  return [verdict, view && VIEWS[view].title, 'Slipway'].filter(Boolean).join(' · ');
}

export function App({ offer }: { offer: Offer }): ReactNode {
  const address = useAddress();
  const views = offeredViews(offer);
  const view = address.path === '/' ? views[0] : views.find((name) => VIEWS[name].path === address.path);
  const reception = useScene(offer.cluster, view === 'timeline');
  useArrival(address.path, reception.scene !== undefined);
  return (
    <PlaceContext value={address}>
      <title>{titleOf(view, reception)}</title>
      <div onClick={followLink}>
        <Masthead views={views} current={view} source={reception.scene?.source}>
          <Freshness reception={reception} />
          {offer.user && (
            <form method="post" action="/logout">
              <pf.Button type="submit" variant="link" isInline>
                Log out {offer.user}
              </pf.Button>
            </form>
          )}
        </Masthead>
        <main id="main" tabIndex={-1}>
          {view && view !== 'search' && <Cluster view={view} reception={reception} />}
          {view === 'search' && <Search />}
          {!view && <pf.EmptyState titleText="This console has no such page" headingLevel="h1" />}
        </main>
      </div>
    </PlaceContext>
  );
}
