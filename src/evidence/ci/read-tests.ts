// What a JUnit file gives a diagnosis. Flakes quote every kind of passing trouble, so most of its text is left alone.
import type { EvidenceSink } from '../sink.ts';
import type { CiRecord } from './ci-record.ts';
import { WHOLE_LIST } from './interval.ts';
import { readJunit } from './junit.ts';
import { intervalOfLine } from './read-interval.ts';

const OPERATOR_TEST = /\bclusteroperator\/\S+ should not change condition\//;
const INSTALLER_LOG = /\blevel=(error|fatal) msg=/;

/** Gives false if the file is cut short. */
export function readTests(xml: string, file: string, ci: CiRecord, sink: EvidenceSink): boolean {
  const { failed = [], cut = false } = readJunit(xml) ?? {};
  let [line, counted] = [1, 0];
  const tests = failed.map((test) => {
    line += xml.slice(counted, test.offset).split('\n').length - 1;
    counted = test.offset;
    return { ...test, source: `${file}:${line}` };
  });
  for (const { name, outcome, text, source } of tests) {
    if (outcome === 'failure' && INSTALLER_LOG.test(text)) sink.text(text, source);
    if (!OPERATOR_TEST.test(name)) continue;
    for (const quote of text.split('\n')) {
      const interval = intervalOfLine(quote);
      if (interval) ci.line(interval, { source, quote }, !cut && text.includes(WHOLE_LIST));
    }
  }
  ci.tests(tests.filter(({ outcome }) => outcome === 'failure').map(({ name, source }) => ({ name, source })));
  return !cut;
}
