import { decodeXML } from 'entities/decode';
import { Parser } from 'htmlparser2';

export interface FailedTest {
  readonly name: string;
  /** A flake failed, and passed under the same name. */
  readonly outcome: 'failure' | 'flake';
  readonly text: string;
  /** Where its case starts in the XML. */
  readonly offset: number;
}

interface TestResults {
  readonly failed: readonly FailedTest[];
  /** The file ends before its root element does. What came before the cut is here all the same. */
  readonly cut: boolean;
}

interface TestCase {
  readonly name: string;
  readonly suite: string;
  readonly classname: string;
  readonly offset: number;
  readonly faults: { readonly message: string; text: string; readonly retried: boolean }[];
  skipped?: boolean;
}

const SUITES = new Set(['testsuites', 'testsuite']);
const FAULTS = new Set(['failure', 'error']);
/** Maven's way to write the failed tries of a test that passed in the end. */
const RETRIED_FAULTS = new Set(['flakyFailure', 'flakyError']);

/** Reads JUnit XML, or gives undefined for XML of another kind. */
export function readJunit(xml: string): TestResults | undefined {
  const cases: TestCase[] = [];
  let root: string | undefined;
  let suite = '';
  let fault: TestCase['faults'][number] | undefined;
  let depth = 0;
  let isLiteral = false;
  const parser = new Parser(
    {
      onopentag(tag, { name = '', classname = '', message = '' }) {
        root ??= tag;
        depth++;
        const current = cases.at(-1);
        if (!SUITES.has(root)) parser.pause();
        else if (tag === 'testsuite') suite = decodeXML(name);
        else if (tag === 'testcase')
          cases.push({
            suite,
            classname: decodeXML(classname),
            name: decodeXML(name),
            offset: parser.startIndex,
            faults: [],
          });
        else if (tag === 'skipped' && current) current.skipped = true;
        else if (FAULTS.has(tag) || RETRIED_FAULTS.has(tag)) {
          fault = { message: decodeXML(message), text: '', retried: RETRIED_FAULTS.has(tag) };
          current?.faults.push(fault);
        }
      },
      ontext(text) {
        if (fault) fault.text += isLiteral ? text : decodeXML(text);
      },
      oncdatastart: () => (isLiteral = true),
      oncdataend: () => (isLiteral = false),
      onclosetag(tag) {
        depth--;
        if (FAULTS.has(tag) || RETRIED_FAULTS.has(tag)) fault = undefined;
      },
    },
    // Most of a file is output that nobody asks for, and the parser passes over it much sooner if it need not decode it.
    { xmlMode: true, decodeEntities: false },
  );
  parser.write(xml);
  // Ending the parser closes whatever is open, so the cut has to be seen first.
  const cut = depth > 0 || root === undefined;
  if (root !== undefined && !SUITES.has(root)) return undefined;
  parser.end();
  return resultsOf(cases, cut);
}

/** Tests of different suites or classes may share a name. */
function idOf({ suite, classname, name }: TestCase): string {
  return `${suite}\n${classname}\n${name}`;
}

function resultsOf(cases: readonly TestCase[], cut: boolean): TestResults {
  // The last case of a cut file may have lost its failure.
  const whole = cut ? cases.slice(0, -1) : cases;
  const passed = whole.filter(({ faults, skipped }) => !skipped && faults.every(({ retried }) => retried));
  const passedIds = new Set(passed.map(idOf));
  const failed = cases
    .filter(({ faults }) => faults.length > 0)
    .map((test): FailedTest => {
      const { name, offset, faults } = test;
      const texts = faults.flatMap(({ message, text }) => (text.includes(message) ? [text] : [message, text]));
      const text = texts.join('\n').replace(/\r\n?/g, '\n').trimEnd();
      return { name, outcome: passedIds.has(idOf(test)) ? 'flake' : 'failure', text, offset };
    });
  return { failed, cut };
}
