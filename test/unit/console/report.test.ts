import { describe, expect, it } from 'vitest';
import { renderJunit } from '../../../src/console/report/junit.ts';
import { renderText } from '../../../src/console/report/text.ts';

function reportOf(words, causes = 1) {
  const refs = [{ kind: 'Node', name: words }];
  const cause = {
    code: 'NodeNotReady',
    message: words,
    remedy: words,
    objects: refs,
    symptoms: refs,
    evidence: [{ source: words, text: words }],
  };
  return {
    verdict: 'needs-action',
    summary: words,
    causes: Array(causes).fill(cause),
    notes: [cause],
    unchecked: [words],
  };
}

describe("the input's words stay text", () => {
  const report = reportOf('<img src=x> "a" & \u001b[2J\u202e');

  it('in markup', () => {
    expect(renderJunit(report)).toContain('&#60;img src=x&#62; &#34;a&#34; &#38;');
    expect(renderJunit(report)).not.toContain('<img');
  });

  it.each([renderText, renderJunit])('in a terminal', (render) => {
    expect(render(report).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
  });
});

it('fits text on a screen, and says what it left out', () => {
  const text = renderText(reportOf('short', 50));
  expect(text.split('\n').length).toBeLessThan(40);
  expect(text).toContain('and 40 others');
});

it('counts the JUnit cases', () => {
  const xml = renderJunit(reportOf('short', 2));
  expect(xml).toContain('tests="5" failures="3" errors="0" skipped="1"');
  expect([xml.match(/<testcase/g).length, xml.match(/<failure/g).length]).toEqual([5, 3]);
});
