// What logs and events say, and how an installer or playbook ended.
import { groupBy } from '../../system/group-by.ts';
import { cite, citeAll, type Finding, holds, type Impact, refs } from '../finding.ts';
import { NO_FIT } from '../misfits.ts';
import type { ObjectRef } from '../report.ts';
import { isHarmless, isPassing } from '../signatures/noise.ts';
import { namedIn, type Recognition, recognise, SIGNATURES } from '../signatures/recognise.ts';
import type { Signature } from '../signatures/signature.ts';
import type { Situation } from '../situation.ts';
import type { Message, Run } from '../snapshot.ts';
import { excerpt, explained, list, quoted, subject } from '../wording.ts';
import { stateOf } from './operators.ts';

type Known = Message & Recognition;

const STAGES: Readonly<Record<Run['stage'], { code: string; failed: string; running: string; remedy: string }>> = {
  config: {
    code: 'InstallRefused',
    failed: 'The installer stopped before it created anything',
    running: 'reading its config',
    remedy: 'Correct what the message names, and run the installer again.',
  },
  infrastructure: {
    code: 'InfrastructureFailed',
    failed: 'The installer could not create the infrastructure',
    running: 'creating the infrastructure',
    remedy: "Correct the provider's error, run openshift-install destroy cluster, and install again.",
  },
  bootstrap: {
    code: 'BootstrapFailed',
    failed: 'The bootstrap did not complete, so the control plane never came up',
    running: 'waiting for the bootstrap',
    remedy:
      'On the bootstrap host, read journalctl -u release-image -u bootkube, or collect it with: openshift-install gather bootstrap',
  },
  operators: {
    code: 'InstallFailed',
    failed: 'The installer gave up waiting for the cluster',
    running: 'waiting for the operators',
    remedy: 'The cluster may still be running. See what it lacks: oc get co,nodes,csr',
  },
  playbook: {
    code: 'PlaybookFailed',
    failed: 'The playbook failed',
    running: 'retrying a task',
    remedy: 'Correct what the task reports on that host, and run the playbook again.',
  },
};

/** The cluster has since been seen to be well, so whatever a log complained of is over. */
function isOvercome(situation: Situation): boolean {
  const { version, snapshot } = situation;
  const done = version !== undefined && holds(version, 'Available') && holds(version, 'Progressing', 'False');
  return situation.operatorsContent || (done && !snapshot.operators.some(stateOf));
}

function isEvent({ level, when, text }: Message): boolean {
  return level === 'warning' && (when !== undefined || /\bWarning [A-Z]/.test(text));
}

/** The pod whose log this is only reports the fault; an event is about the object itself. */
function isOwnLog(message: Message): boolean {
  return message.about?.kind === 'Pod' && !isEvent(message);
}

function objectsIn(group: readonly Message[], signature?: Signature): ObjectRef[] {
  const named = group.flatMap(({ text }) => namedIn(text, signature));
  return [...named, ...group.flatMap((message) => (isOwnLog(message) ? [] : (message.about ?? [])))];
}

/** A log tends to open with the fault and close with its consequence, so its first and last lines come first. */
function wordsOf(lines: readonly (Message & Partial<Recognition>)[]): string {
  const ends = [lines[0], lines.at(-1), ...lines];
  const words = quoted([
    ...ends.slice(0, 20).map((line) => line?.passage ?? line?.text),
    ...lines.map(({ text }) => text),
  ]);
  const pod = lines.find(isOwnLog)?.about?.name;
  return pod ? `${words} (in the log of ${excerpt(pod)})` : words;
}

function signatureFinding(signature: Signature, group: readonly [Known, ...Known[]], situation: Situation): Finding {
  const { code, headline, remedy, root, passing, breaks = [], needs = [] } = signature;
  const fromEvents = group.every(({ when }) => when);
  const settled =
    fromEvents || (!root && situation.snapshot.operators.some(({ whole }) => whole))
      ? situation.operatorsContent
      : situation.snapshot.run?.outcome === 'failed' && isOvercome(situation);
  const pools = breaks.includes('pools') ? situation.snapshot.pools.filter((pool) => holds(pool, 'Degraded')) : [];
  const effect = pools.length > 0 ? `, and ${subject('pool', pools, 'is|are')} degraded` : '';
  // A long line without a level is most likely somebody's account of the error.
  const logged = group.filter(({ level, text }) => level !== 'plain' || text.length < 200);
  const detail = wordsOf(logged.length > 0 ? logged : group);
  return {
    code,
    urgency: settled ? 'note' : passing || fromEvents ? 'wait' : 'act',
    message: `${headline}${effect}: ${detail}`,
    detail,
    remedy,
    objects: objectsIn(group, signature),
    evidence: citeAll(group.slice(0, 3), ({ text }) => text),
    breaks: root ? [...breaks, 'install'] : breaks,
    needs: [`code:${code}`, ...needs],
    general: !root && breaks.length === 0,
  };
}

function runFinding(run: Run, hint: Known | undefined, situation: Situation): Finding[] {
  const { code, failed, running, remedy } = STAGES[run.stage];
  const common = {
    objects: refs(
      'Host',
      (run.hosts ?? []).map((name) => ({ name })),
    ),
    evidence: run.message ? [cite(run, run.message)] : [],
  };
  if (run.outcome === 'complete') return [];
  if (run.outcome === 'running') {
    if (situation.phase !== 'installing') return [];
    const message = explained(`The installer is still ${running}`, run.message);
    return [
      {
        ...common,
        code: 'InstallIncomplete',
        urgency: 'wait',
        message,
        remedy: `Wait for it to end. If it fails: ${remedy}`,
        general: true,
      },
    ];
  }
  // A provider's own error comes some lines before the installer's last word.
  const first =
    run.stage === 'infrastructure'
      ? situation.messages.find(({ level, text }) => level === 'error' && /^Error:? \S/.test(text))
      : undefined;
  const where = run.hosts?.length ? ` on ${list(run.hosts)}` : '';
  const early = run.stage !== 'operators' && run.stage !== 'playbook';
  const breaks: Impact[] = early ? ['bootstrap'] : [];
  return [
    {
      ...common,
      code,
      urgency: isOvercome(situation) ? 'note' : 'act',
      message: explained(failed + where, run.message, first?.text, hint?.passage),
      remedy: hint ? `${hint.signature.remedy} ${remedy}` : remedy,
      evidence: [...common.evidence, ...[hint ?? first].flatMap((line) => (line ? [cite(line, line.text)] : []))],
      breaks,
      needs: early ? ['install', 'hosts'] : [],
      general: !early,
    },
  ];
}

/** Errors that no signature knows. Saying so is better than calling the cluster healthy. */
function unknownErrors(messages: readonly Message[], situation: Situation, warningsToo: boolean): Finding[] {
  const errors = ['fatal', 'error', 'warning'].flatMap((wanted) =>
    messages.filter(
      (line) => line.level === wanted && !line.when && (wanted !== 'warning' || isEvent(line) || warningsToo),
    ),
  );
  const [first] = errors;
  if (!first) return [];
  const detail = wordsOf(errors);
  const calm =
    situation.operatorsContent &&
    first.level !== 'fatal' &&
    (!first.about || situation.snapshot.operators.some(({ whole }) => whole));
  return [
    {
      code: 'ErrorReported',
      urgency: calm ? 'note' : 'act',
      message: `The input shows an error that no rule knows: ${detail}`,
      detail,
      remedy: 'Start from the first error. For a fuller answer, add the output of: oc get clusterversion,co,nodes,mcp',
      objects: objectsIn(errors),
      evidence: citeAll(errors, ({ text }) => text),
      general: true,
    },
  ];
}

export function logFindings(situation: Situation): Finding[] {
  const { run } = situation.snapshot;
  const failed = run?.outcome === 'failed';
  const handPicked = !run && !isOvercome(situation) && !situation.snapshot.operators.some(({ whole }) => whole);
  const calm = run?.outcome === 'running' || isOvercome(situation);
  const lines = situation.messages
    .filter(({ text }) => !NO_FIT.test(text))
    .map((message) => ({ ...message, ...recognise(message.text) }))
    .filter(({ text, signature }) => signature?.root || !(isHarmless(text) || (calm && isPassing(text))));
  // While a program runs, what it notes in passing is not yet a fault, unless somebody chose to show it.
  const known = lines.filter(
    (line): line is Known =>
      line.signature !== undefined && (failed || line.level !== 'info' || line.signature.root || handPicked),
  );
  const groups = groupBy(known, ({ signature }) => signature);
  const ranked = SIGNATURES.flatMap((signature) => {
    const group = groups.get(signature);
    return group ? [{ signature, group }] : [];
  });
  // After a failed run, an error that is no cause in itself is a hint at why it failed.
  const hint = failed ? ranked.find(({ signature }) => !signature.root)?.group.at(-1) : undefined;
  const findings = ranked
    .filter(({ signature }) => !failed || signature.root)
    .map(({ signature, group }) => signatureFinding(signature, group, situation));
  const ending = run ? runFinding(run, hint, situation) : [];
  const others = lines.filter(
    ({ signature, text, source }) => !signature && !(failed && (source === run.source || run.message.includes(text))),
  );
  return [
    ...findings,
    ...ending,
    ...(failed && isOvercome(situation) ? [] : unknownErrors(others, situation, failed || !situation.showsState)),
  ];
}
