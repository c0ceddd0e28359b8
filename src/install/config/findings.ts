import type { InputProblem } from '../../system/errors.ts';
import type { Remark } from '../plan.ts';
import { formatPath, outwards, type Path } from './field-path.ts';
import { invalidConfig } from './yaml-document.ts';

const MAX_ERRORS = 1000;

function byLine<T extends InputProblem>(problems: readonly T[]): T[] {
  return problems.toSorted((a, b) => (a.line ?? Infinity) - (b.line ?? Infinity));
}

/** Collects what the checks have to say of one config, so that a single run reports all of it. */
export class Findings {
  readonly rehearse: boolean;
  readonly #file: string;
  readonly #lineOf: (path: Path) => number;
  readonly #errors: InputProblem[] = [];
  readonly #remarks: Remark[] = [];
  readonly #unreadable = new Set<string>();

  constructor(file: string, lineOf: (path: Path) => number, rehearse: boolean) {
    this.#file = file;
    this.#lineOf = lineOf;
    this.rehearse = rehearse;
  }

  /** Marks a field whose value is unknown since it was wrong. Nothing more is said of it, such as that it is missing. */
  markUnreadable(path: Path): void {
    this.#unreadable.add(formatPath(path));
  }

  isUnreadable(path: Path): boolean {
    return outwards(path).some((field) => this.#unreadable.has(formatPath(field)));
  }

  /** A mistake that stops every run. It is shown at the line of `at`, where that differs from the field it names. */
  error(path: Path, message: string, at = path): void {
    if (this.isUnreadable(path)) return;
    if (this.#errors.length === MAX_ERRORS) {
      const more = { file: this.#file, path: '', message: `there are more errors than these ${MAX_ERRORS}` };
      throw invalidConfig([...byLine(this.#errors), more]);
    }
    this.#errors.push(this.#locate(path, message, at));
  }

  /** Something that stops a real install, but that a rehearsal can go on without. */
  refuse(path: Path, message: string): void {
    if (this.rehearse) this.remark('refused', path, message);
    else this.error(path, message);
  }

  remark(kind: Remark['kind'], path: Path, message: string): void {
    this.#remarks.push({ ...this.#locate(path, message), kind });
  }

  /** Throws the errors if there are any, and else gives the remarks. Both are in the file's order. */
  conclude(): Remark[] {
    if (this.#errors.length > 0) throw invalidConfig(byLine(this.#errors));
    return byLine(this.#remarks);
  }

  #locate(path: Path, message: string, at = path): InputProblem {
    return { file: this.#file, line: this.#lineOf(at), path: formatPath(path), message };
  }
}
