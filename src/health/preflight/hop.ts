// Whether a cluster may go from its version to the target in one update.
import { findRelease } from '../../release/releases.ts';
import { messageOf } from '../../system/errors.ts';
import { cite, type Finding, refs } from '../finding.ts';
import type { Situation } from '../situation.ts';
import { excerpt, explained } from '../wording.ts';
import type { OfferedUpdate } from './facts.ts';
import { compareVersions, parseVersion, sameMinor, type Version } from './versions.ts';

type Objection = Pick<Finding, 'code' | 'urgency' | 'message' | 'remedy'> & Partial<Pick<Finding, 'evidence'>>;

/** The version that the cluster runs, or is already on its way to. */
export function currentVersion({ version, snapshot }: Situation): Version | undefined {
  const ofOperators = new Set(snapshot.operators.flatMap((operator) => operator.version || []));
  const [only = ''] = ofOperators.size === 1 ? ofOperators : [];
  return parseVersion(version?.desired ?? only);
}

function illegal(message: string, remedy: string): Objection {
  return { code: 'IllegalVersionHop', urgency: 'act', message, remedy };
}

function unknownRelease(to: string): Objection | undefined {
  try {
    findRelease(to);
    return undefined;
  } catch (error) {
    const message = explained(`Slipway has no release ${excerpt(to, 80)}`, messageOf(error).split('; ').at(-1));
    return { code: 'UnknownRelease', urgency: 'act', message, remedy: 'Name one of them, or install a newer Slipway.' };
  }
}

function hopObjection(from: Version, to: Version, previous: string | undefined): Objection | undefined {
  const hop = `${from.text} to ${to.text}`;
  if (compareVersions(to, from) < 0) {
    if (to.text === previous && sameMinor(from, to)) return undefined;
    return illegal(`${hop} is a downgrade`, 'Name a later version. The way back is to restore a backup.');
  }
  const startsNextMajor = from.major === 4 && to.major === 5 && to.minor === 0;
  if (startsNextMajor || (to.major === from.major && to.minor <= from.minor + 1)) return undefined;
  return illegal(
    `${hop} ${to.major === from.major ? 'skips a minor version' : 'changes the major version'}`,
    `Update one minor version at a time, starting with ${from.major}.${from.minor + 1}.`,
  );
}

/** The graph only ever warns, as it does in the cluster-version operator. */
function graphObjection(to: Version, updates: readonly OfferedUpdate[]): Objection | undefined {
  const offers = updates.filter(
    ({ version }) => version === to.text || (to.patch === undefined && version.startsWith(`${to.text}.`)),
  );
  const [offer] = offers;
  if (offers.some(({ risk }) => risk === undefined)) return undefined;
  const remedy = 'See what the channel offers, and why: oc adm upgrade --include-not-recommended';
  if (!offer) {
    return {
      code: 'UpdateNotOffered',
      urgency: 'note',
      message: `The cluster's channel does not offer ${to.text}`,
      remedy,
    };
  }
  const message = explained(`${offer.version} is not recommended for this cluster`, offer.risk);
  return { code: 'UpdateNotRecommended', urgency: 'note', message, remedy, evidence: [cite(offer, message)] };
}

function objectionTo(given: string, situation: Situation, updates: readonly OfferedUpdate[]): Objection | undefined {
  const [from, to] = [currentVersion(situation), parseVersion(given)];
  if (!to) return illegal(`"${excerpt(given, 80)}" is not a version`, 'Name a version such as 4.16.3.');
  const unknown = situation.ours ? unknownRelease(given) : undefined;
  if (unknown || !from) return unknown;
  if (to.text === from.text) return undefined;
  const previous = situation.version?.history?.[1]?.version;
  return hopObjection(from, to, previous) ?? (situation.ours ? undefined : graphObjection(to, updates));
}

export function hopFindings(to: string, situation: Situation, updates: readonly OfferedUpdate[]): Finding[] {
  const objection = objectionTo(to, situation, updates);
  const versions = situation.version ? [situation.version] : [];
  const evidence = versions.map((version) =>
    cite(version, `the cluster's version is ${version.desired ?? 'not shown'}`),
  );
  return objection ? [{ objects: refs('ClusterVersion', versions), evidence, ...objection }] : [];
}
