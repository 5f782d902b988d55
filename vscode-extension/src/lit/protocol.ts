/** The server's commands for lit tests. */

import type { AtPosition } from "../server/protocol";

/** A test, which need not be open, or the part of it that holds `line`. */
export interface TestPlace {
  file: string;
  line?: number | undefined;
}

export interface TestFailure {
  line: number;
  message: string;
  /** The tool's output around the nearest match, if that is known. */
  output: string;
}

export interface TestOutcome {
  status: "passed" | "failed" | "skipped";
  failures: TestFailure[];
  log: string;
}

export interface TestParts {
  /** That of the first RUN line, if there is one. */
  line: number | null;
  parts: { line: number; name: string }[];
}

export interface LitCommands {
  runTest: { argument: TestPlace; result: TestOutcome };
  testParts: { argument: TestPlace; result: TestParts };
  updateChecks: { argument: AtPosition; result: null };
}
