/** The commands that the server offers through `workspace/executeCommand`, without their prefix. */

import type { Position, Range } from "vscode-languageclient";
import type { LitCommands } from "../lit/protocol";
import type { View } from "../views/pictureMessages";

export interface InFile {
  uri: string;
}

export interface AtPosition extends InFile {
  position: Position;
}

export interface Failure {
  error: string;
}

export interface Text {
  text: string;
}

export interface LinkedText extends Text {
  /** For each line of `text`, the line of the source that it came from, or -1. */
  sourceLines: number[];
}

type InTheFile = "run-line" | "dump-header" | "reproducer" | "transform-op";

export interface AppliedOptions {
  options: string;
  source: "chosen" | InTheFile | "setting" | "project-file" | "default";
  description: string;
  line?: number | null;
}

export interface Commands extends LitCommands {
  importDialects: { argument: AtPosition; result: null };
  options: { argument: AtPosition; result: AppliedOptions };
  checkOptions: { argument: { options: string }; result: null };
  bufferized: { argument: InFile; result: LinkedText };
  memoryPicture: { argument: AtPosition & { view: View }; result: { title: string; svg: string } };
  nextCopy: { argument: AtPosition; result: Range | null };
  optimized: { argument: AtPosition; result: Text };
  previewTransform: { argument: AtPosition; result: Text };
  bytecode: { argument: InFile; result: Text };
}

export function failed(answer: unknown): answer is Failure {
  return typeof answer === "object" && answer !== null && "error" in answer;
}

export function failure(error: unknown): Failure {
  return { error: error instanceof Error ? error.message : String(error) };
}
