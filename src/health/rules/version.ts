import { HOST_UPDATE_FAILED } from '../../api/node-updates.ts';
import { MINUTE } from '../../system/duration.ts';
import { cite, citeAll, citeCondition, type Finding, holds, refs } from '../finding.ts';
import { recognise } from '../signatures/recognise.ts';
import type { Situation } from '../situation.ts';
import type { VersionFact } from '../snapshot.ts';
import { excerpt, explained, subject } from '../wording.ts';

/** The version operator starts while the cluster is still bootstrapping. */
const BOOTSTRAP = 20 * MINUTE;
const CONTROL_PLANE_UPDATE = 150 * MINUTE;

const GIVING_UP = /^(Unable to apply|Error while reconciling)/;

export function installIsYoung({ version, snapshot, operatorClock: clock, patience }: Situation): boolean {
  const starts = version
    ? [version.conditions.Progressing?.since, version.created]
    : snapshot.operators.map(({ conditions }) => conditions.Available?.since);
  const troubled =
    !version || holds(version, 'Failing') || GIVING_UP.test(version.conditions.Progressing?.message ?? '');
  const limit = troubled ? patience : patience + BOOTSTRAP;
  return snapshot.run?.outcome !== 'failed' && !starts.some((start) => clock.over(start, limit));
}

/** Nodes are updated last, so while one is out of service an update may be older and still on time. */
export function updateIsYoung({ version, operatorClock, snapshot }: Situation): boolean {
  const { since, message = '' } = version?.conditions.Progressing ?? {};
  const limit = CONTROL_PLANE_UPDATE / (snapshot.nodes.some(({ cordoned }) => cordoned) ? 1 : 2);
  return operatorClock.within(since, limit) && !GIVING_UP.test(message);
}

function refusal(version: VersionFact): Finding[] {
  const type = holds(version, 'Invalid') ? 'Invalid' : 'ReleaseAccepted';
  if (type !== 'Invalid' && !holds(version, type, 'False')) return [];
  const { reason, message = '' } = version.conditions[type] ?? {};
  const failed = /Precondition \\?"\w+\\?" failed.*/s.exec(message)?.[0] ?? message;
  return [
    {
      code: 'ReleaseRefused',
      urgency: 'act',
      message: explained(
        `The requested release was refused${reason ? ` (${reason})` : ''}, so the update has not started`,
        failed,
      ),
      remedy: `${recognise(message)?.signature.remedy ?? 'Remove what blocks it.'} To withdraw the request: oc adm upgrade --clear`,
      objects: refs('ClusterVersion', [version]),
      evidence: [citeCondition(version, type)],
      breaks: ['update'],
    },
  ];
}

/** One of our hosts has gone back from a part of the release, and waits to be told to try again. */
function hostFailure(version: VersionFact): Finding[] | undefined {
  const { reason, message } = version.conditions.Failing ?? {};
  if (reason !== HOST_UPDATE_FAILED) return undefined;
  return [
    {
      code: HOST_UPDATE_FAILED,
      urgency: 'act',
      message: explained('The update has stopped', message),
      remedy: 'Repair the host or the release, and run slipway upgrade again.',
      objects: refs('ClusterVersion', [version]),
      evidence: [citeCondition(version, 'Failing')],
      breaks: ['update'],
    },
  ];
}

function progress(version: VersionFact, situation: Situation): Finding[] {
  const { phase, operatorClock } = situation;
  const { Progressing, Failing } = version.conditions;
  const failing = holds(version, 'Failing') || GIVING_UP.test(Progressing?.message ?? '');
  const said = (holds(version, 'Failing') && Failing?.message) || Progressing?.message;
  const known = failing ? recognise(said)?.signature : undefined;
  const about = {
    remedy: known?.remedy ?? 'See which operators it waits for: oc get co',
    objects: refs('ClusterVersion', [version]),
    evidence: [citeCondition(version, holds(version, 'Failing') ? 'Failing' : 'Progressing')],
  };
  if (phase === 'installing') {
    if (holds(version, 'Available')) return [];
    const urgency = installIsYoung(situation) && !known?.root ? 'wait' : 'act';
    return [
      {
        ...about,
        code: 'InstallIncomplete',
        urgency,
        message: explained('The install has not finished', said),
        general: true,
      },
    ];
  }
  if (failing) {
    const brief = operatorClock.within(Failing?.since, 5 * MINUTE) && !/exceeded/.test(Progressing?.message ?? '');
    const headline = phase === 'updating' ? 'The update is failing' : 'The release cannot be kept applied';
    return [
      {
        ...about,
        code: 'VersionFailing',
        urgency: brief ? 'wait' : 'act',
        message: explained(headline, said, ...(situation.ours ? [] : [Progressing?.message, Failing?.reason])),
        general: !known?.root,
      },
    ];
  }
  if (!holds(version, 'Progressing')) return [];
  if (operatorClock.over(Progressing?.since, CONTROL_PLANE_UPDATE)) {
    return [
      {
        ...about,
        code: 'UpdateStalled',
        urgency: 'act',
        message: explained('The update is taking far too long', said),
        general: true,
      },
    ];
  }
  return [
    {
      ...about,
      code: 'UpdateInProgress',
      urgency: 'wait',
      message: explained('An update is under way', said),
      detail: situation.ours ? '' : excerpt(said ?? ''),
      remedy: `Wait${situation.ours ? '' : ': the control plane usually takes one to two hours'}. Follow it with: oc adm upgrade`,
      breaks: ['update'],
      needs: ['update'],
    },
  ];
}

/** Conditions outlive the process that wrote them, and then look as good as they ever did. */
function staleStatus({ operatorLease: lease, clock, options, ours, snapshot }: Situation): Finding[] {
  const { since } = options;
  const current = lease?.held && (lease.expires >= clock.now || !clock.exact) && lease.renewed > (since ?? 0);
  if (current || !(lease || (ours && since !== undefined && snapshot.listed.has('Lease')))) return [];
  const state = lease?.held ? `not renewed${clock.lasting({ at: lease.renewed })}` : 'held by nobody';
  return [
    {
      code: 'OperatorsNotRunning',
      urgency: 'act',
      message: "Slipway's operators are not running, so every condition is stale",
      remedy: 'Start what has stopped: slipway start --dir DIR',
      objects: refs('Lease', lease ? [lease] : []),
      evidence: lease ? [cite(lease, `${lease.name} is ${state}`)] : [],
      breaks: ['status'],
    },
  ];
}

function apiFindings({ snapshot: { unreachable } }: Situation): Finding[] {
  if (!unreachable) return [];
  const refused = /\b40[13]\b|unauthori[sz]ed|forbidden|credentials/i.test(unreachable.reason);
  const advice = 'Check the name, the load balancer and the masters. For a local cluster: slipway start --dir DIR';
  return [
    {
      code: refused ? 'ApiRefused' : 'ApiUnreachable',
      urgency: 'act',
      message: explained(
        `The API server ${refused ? 'refuses the credentials' : 'does not answer'}`,
        `${unreachable.server}: ${unreachable.reason}`,
      ),
      remedy: refused
        ? "Log in again, or use the installer's auth/kubeconfig."
        : /certificate has expired/i.test(unreachable.reason)
          ? (recognise(unreachable.reason)?.signature.remedy ?? advice)
          : advice,
      objects: [],
      evidence: [cite({ source: unreachable.server }, unreachable.reason)],
      breaks: ['api', 'status'],
      needs: ['code:EtcdQuorumLost'],
    },
  ];
}

/** Whether the rest of the snapshot can be believed. */
export function trustFindings(situation: Situation): Finding[] {
  return [...apiFindings(situation), ...staleStatus(situation)];
}

/** Without the ClusterVersion, operators of two releases are the only sign of an update. */
function laggards({ snapshot: { operators } }: Situation): Finding[] {
  const releases = [...new Set(operators.flatMap(({ version }) => version || []))];
  const newest = releases.sort((a, b) => a.localeCompare(b, 'en', { numeric: true })).at(-1);
  const behind = operators.filter(({ version }) => version && version !== newest);
  if (
    behind.length === 0 ||
    operators.some((one) => holds(one, 'Progressing') || holds(one, 'Degraded') || !holds(one, 'Available'))
  )
    return [];
  return [
    {
      code: 'UpdateInProgress',
      urgency: 'wait',
      message: explained(
        `An update is unfinished, since ${subject('operator', behind, 'is|are')} not at the newest release`,
        newest,
      ),
      remedy: 'See whether it is moving: oc adm upgrade',
      objects: refs('ClusterOperator', behind),
      evidence: citeAll(behind, ({ name, version }) => `${name} is at ${version}`),
      general: true,
    },
  ];
}

export function versionFindings(situation: Situation): Finding[] {
  const { version } = situation;
  if (!version) return laggards(situation);
  return [...refusal(version), ...(hostFailure(version) ?? progress(version, situation))];
}
