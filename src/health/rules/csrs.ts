// Requests that no Machine's own step accounts for.
import { MINUTE } from '../../system/duration.ts';
import { groupBy } from '../../system/group-by.ts';
import type { Census } from '../census.ts';
import { citeAll, type Finding, holds, refs, target, type Urgency } from '../finding.ts';
import type { Situation } from '../situation.ts';
import type { CsrFact } from '../snapshot.ts';
import { explained, list, subject } from '../wording.ts';
import { approveRemedy } from './machines.ts';

/** Where an approver is at work, it needs no longer than this. */
const APPROVAL_PATIENCE = 5 * MINUTE;

/** A kubelet asks again every few minutes, and its earlier requests stay Pending after one is granted. */
function leftOver(situation: Situation): (csr: CsrFact) => boolean {
  const { snapshot, clock } = situation;
  const nodes = new Map(snapshot.nodes.map((node) => [node.name, node]));
  const issued = groupBy(
    snapshot.csrs.filter(({ state }) => state === 'issued'),
    ({ use, node }) => `${use} ${node}`,
  );
  return (csr) => {
    const node = nodes.get(csr.node ?? '');
    if (node && (csr.use === 'client' ? holds(node, 'Ready') : node.serving)) return true;
    const age = clock.age(csr.created) ?? 0;
    const later = csr.node ? (issued.get(`${csr.use} ${csr.node}`) ?? []) : [];
    return later.some(({ created }) => (clock.age(created) ?? 0) < age);
  };
}

function headline(csrs: readonly CsrFact[], use: CsrFact['use']): string {
  const nodes = [...new Set(csrs.flatMap(({ node }) => node ?? []))].sort();
  const whose = nodes.length > 0 ? list(nodes) : 'a host';
  const effect = use === 'client' ? `${whose} cannot join` : `logs, exec and metrics fail on ${whose}`;
  return `${subject(use === 'client' ? 'Client CSR' : 'Serving CSR', csrs, 'is|are')} Pending, so ${effect}`;
}

/** A request that was answered, and still brought no certificate. A dump may have had its certificates taken out. */
function fruitlessFindings(situation: Situation): Finding[] {
  const isLeftOver = leftOver(situation);
  const fruitless = situation.snapshot.csrs.filter(
    (csr) =>
      !csr.whole &&
      !isLeftOver(csr) &&
      (csr.state === 'denied' || (csr.state === 'approved' && situation.clock.over(csr.created, APPROVAL_PATIENCE))),
  );
  return [...groupBy(fruitless, ({ state }) => state === 'denied')].map(([denied, csrs]) => ({
    code: denied ? 'CsrRefused' : 'CsrPending',
    urgency: 'act',
    message: explained(
      subject(
        'CSR',
        csrs,
        denied ? 'was denied|were denied' : 'is approved but not signed|are approved but not signed',
      ),
      ...csrs.map(({ node }) => node),
    ),
    remedy: denied ? `See why: oc describe csr ${target(csrs[0])}` : approveRemedy([]),
    objects: refs('CertificateSigningRequest', csrs),
    evidence: citeAll(csrs, ({ name, state }) => `${name} is ${state}`),
    breaks: ['joining'],
  }));
}

function pendingFindings(situation: Situation, census: Census): Finding[] {
  const { snapshot, clock } = situation;
  const accounted = new Set(census.placements.flatMap(({ step, csrs }) => (step === 'csr-pending' ? csrs : [])));
  const pending = snapshot.csrs.filter(
    (csr) => csr.state === 'pending' && !accounted.has(csr) && (csr.use !== 'other' || csr.refused),
  );
  const isLeftOver = leftOver(situation);
  const urgencyOf = (csr: CsrFact): Urgency => {
    if (csr.refused) return !census.short && census.troubles.size === 0 ? 'note' : isLeftOver(csr) ? 'wait' : 'act';
    if (isLeftOver(csr)) return 'note';
    return census.placements.length > 0 && !clock.over(csr.created, APPROVAL_PATIENCE) ? 'wait' : 'act';
  };
  const groups = groupBy(pending, (csr) => `${csr.use} ${urgencyOf(csr)} ${csr.refused}`);
  return [...groups.values()].map((csrs): Finding => {
    const [first] = csrs;
    const urgency = urgencyOf(first);
    const common = {
      urgency,
      remedy: approveRemedy(csrs),
      objects: refs('CertificateSigningRequest', csrs),
      evidence: citeAll(
        csrs,
        ({ name, node, created }) => `${name} of ${node ?? 'a host'}: Pending${clock.lasting(created)}`,
      ),
    };
    if (first.refused) {
      const message = explained(
        subject('CSR', csrs, 'was refused and stays Pending|were refused and stay Pending'),
        first.refused,
      );
      return { ...common, code: 'CsrRefused', message };
    }
    if (urgency === 'note') {
      const message = subject('CSR', csrs, 'is Pending but no longer needed|are Pending but no longer needed');
      return {
        ...common,
        code: 'CsrLeftOver',
        message,
        remedy: 'Nothing: Kubernetes removes old requests within a day.',
      };
    }
    return {
      ...common,
      code: 'CsrPending',
      message: headline(csrs, first.use),
      breaks: first.use === 'client' ? ['joining', ...census.lossOf([{ role: 'worker' }])] : ['serving'],
      needs: first.use === 'client' ? ['status'] : ['status', 'links'],
    };
  });
}

export function csrFindings(situation: Situation, census: Census): Finding[] {
  return [...pendingFindings(situation, census), ...fruitlessFindings(situation)];
}
