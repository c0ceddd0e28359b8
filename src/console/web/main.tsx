// What the browser runs.
import '@patternfly/react-core/dist/styles/base.css';
import { createRoot } from 'react-dom/client';
import type { Offer } from '../picture/picture.ts';
import { App } from './app.tsx';
import './styles/frame.css';
import './styles/views.css';
import './styles/charts.css';

const root = document.getElementById('console');
if (root?.dataset.offer) createRoot(root).render(<App offer={JSON.parse(root.dataset.offer) as Offer} />);
