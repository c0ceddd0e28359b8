// What logs and events say, and how an installer or playbook ended.
import { groupBy } from '../../system/group-by.ts';
import { cite, citeAll, type Finding, holds, type Impact, refs } from '../finding.ts';
import { NO_FIT } from '../misfits.ts';
import type { ObjectRef } from '../report.ts';
import { namedIn, type Recognition, recognise, SIGNATURES } from '../signatures/recognise.ts';
import type { Signature } from '../signatures/signature.ts';
import type { Situation } from '../situation.ts';
import type { Message, Run } from '../snapshot.ts';
import { excerpt, explained, list, quoted, subject } from '../wording.ts';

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
  return snapshot.operators.length === 0 ? done : situation.operatorsContent;
}

function objectsIn(group: readonly Message[], signature: Signature): ObjectRef[] {
  const named = group.flatMap(({ text }) => namedIn(text, signature));
  // The pod whose log this is only reports the fault; an event is about the object itself.
  return [
    ...named,
    ...group.flatMap(({ about, level }) => (about && (level === 'warning' || about.kind !== 'Pod') ? [about] : [])),
  ];
}

/** The first and the last of several lines: a log tends to open with the fault and close with its consequence. */
function wordsOf(lines: readonly string[]): string {
  return quoted(lines[0], lines.at(-1));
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
  const detail = wordsOf((logged.length > 0 ? logged : group).map(({ passage }) => passage));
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
      detail: run.stage === 'playbook' ? excerpt(run.message) : hint && excerpt(hint.passage),
      remedy: hint ? `${hint.signature.remedy} ${remedy}` : remedy,
      evidence: [...common.evidence, ...[hint ?? first].flatMap((line) => (line ? [cite(line, line.text)] : []))],
      breaks,
      needs: early ? ['install', 'hosts'] : [],
      general: !early,
    },
  ];
}

/** Errors that no signature knows. Saying so is better than calling the cluster healthy. */
function unknownErrors(messages: readonly Message[], situation: Situation): Finding[] {
  const errors = ['fatal', 'error', 'warning'].flatMap((wanted) =>
    messages.filter(
      ({ level, text, when }) => level === wanted && !when && (level !== 'warning' || /\bWarning [A-Z]/.test(text)),
    ),
  );
  const [first] = errors;
  if (!first) return [];
  const detail = wordsOf(errors.map(({ text }) => text));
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
      objects: errors.flatMap(({ about }) => about ?? []),
      evidence: citeAll(errors, ({ text }) => text),
      general: true,
    },
  ];
}

export function logFindings(situation: Situation): Finding[] {
  const { run } = situation.snapshot;
  const failed = run?.outcome === 'failed';
  const messages = situation.messages.filter(({ text }) => !NO_FIT.test(text));
  const known = messages.flatMap((message): Known[] => {
    const recognition = recognise(message.text);
    // While a program runs, what it notes in passing is not yet a fault.
    return recognition && (failed || message.level !== 'info' || recognition.signature.root)
      ? [{ ...message, ...recognition }]
      : [];
  });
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
  const unknown = failed || findings.length > 0 ? [] : unknownErrors(messages, situation);
  return [...findings, ...unknown, ...(run ? runFinding(run, hint, situation) : [])];
}
