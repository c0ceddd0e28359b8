import type { Judgement } from '../../health/judge.ts';
import { excerpt } from '../../health/wording.ts';
import { capturedChart } from './chart.ts';
import { headcounts, machineRows } from './machines.ts';
import { operatorRows } from './operators.ts';
import type { Picture, Scene } from './picture.ts';
import { Standings } from './standings.ts';
import { upgradeOf } from './upgrade.ts';

/** Lays a judgement out for the views. What is healthy, slow or broken has been decided before it gets here. */
export function pictureOf(judgement: Judgement): Picture {
  const { report, situation, findings } = judgement;
  const standings = new Standings(findings);
  return {
    report,
    headcounts: headcounts(judgement),
    machines: machineRows(judgement, standings),
    operators: operatorRows(situation.snapshot.operators, standings),
    upgrade: upgradeOf(situation, standings),
  };
}

/** The scene of an input that was read once. */
export function capturedScene(judgement: Judgement, name: string): Scene {
  const { situation } = judgement;
  const source = { kind: 'files', name: excerpt(name), capturedAt: situation.snapshot.capturedAt } as const;
  return { ...pictureOf(judgement), source, timeline: capturedChart(situation.snapshot) };
}
