import type { ReactNode } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import type { Judgement } from '../../health/judge.ts';
import { printable } from '../../system/text.ts';
import { capturedScene } from '../picture/draw.ts';
import type { Scene } from '../picture/picture.ts';
import { readAsset } from '../server/assets.ts';
import { CLUSTER_VIEWS } from '../views/cluster-views.ts';
import { Masthead, Verdict } from '../views/frame.tsx';
import { VERDICT_WORDS } from './words.ts';

/** A report leaves out the views that would only say that they are empty. */
function viewsOf({ machines, operators, upgrade, timeline }: Scene): (keyof typeof CLUSTER_VIEWS)[] {
  const filled = {
    overview: true,
    machines: machines.length,
    operators: operators.length,
    upgrade: upgrade.target ?? upgrade.pools.length,
    timeline: timeline?.lanes.length,
  };
  return (Object.keys(filled) as (keyof typeof filled)[]).filter((view) => filled[view]);
}

function Page({ scene, style }: { scene: Scene; style: string }): ReactNode {
  const { report, source } = scene;
  const views = viewsOf(scene);
  return (
    <html lang="en">
      <head>
        <meta charSet="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta httpEquiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>{`${VERDICT_WORDS[report.verdict]}: ${report.summary}`}</title>
        <style>{style}</style>
      </head>
      <body>
        <Masthead views={views} source={source} />
        <main id="main">
          <Verdict report={report} />
          {views.map((view) => {
            const View = CLUSTER_VIEWS[view];
            return (
              <div key={view} id={view} className="view">
                <View {...scene} />
              </div>
            );
          })}
        </main>
      </body>
    </html>
  );
}

/** The console's views as one page that runs no script and loads nothing. */
export async function renderHtml(judgement: Judgement, inputName: string): Promise<string> {
  const scene = capturedScene(judgement, inputName);
  const markup = renderToStaticMarkup(<Page scene={scene} style={await readAsset('console.css')} />);
  return `<!doctype html>\n${printable(markup)}\n`;
}
