/** The server's commands for pipelines, timelines and diffs. */

import type { AtPosition, InFile, LinkedText } from "../server/protocol";

export interface Figures {
  allocations: number;
  copies: number;
  peak_bytes: number;
}

/** One run of a pass. What the dumps do not tell is null, and `note` says why. */
export interface Entry {
  step: number;
  name: string;
  symbol: string;
  isUnchanged: boolean;
  hasFailed: boolean;
  addsCopies: boolean;
  counts: { added: number; removed: number; changed: number } | null;
  figures: Figures | null;
  peak: string;
  costs: string;
  costChange: string;
  note: string;
}

export interface Step {
  id: number;
  step: number;
}

export type Direction = "origin" | "before" | "after";

export interface Move {
  message: string;
  /** In the log, or in the source of a run. */
  location: (InFile & { line: number }) | null;
  inPass: { step: number; line: number } | null;
}

interface Choice {
  flags: string;
  origin: string;
  isChosen: boolean;
}

declare module "../server/protocol" {
  interface Commands {
    pipelines: { argument: InFile; result: { pipelines: Choice[] } };
    followPipeline: { argument: InFile & { flags?: string }; result: null };
    analysedIR: { argument: InFile; result: LinkedText };
    previewScript: { argument: AtPosition; result: LinkedText };
    copyCause: { argument: AtPosition; result: Step & { line: number } };
    openTimeline: { argument: InFile & { text?: string }; result: { id: number } };
    runTimeline: { argument: AtPosition; result: { id: number; problem: string } };
    timelineEntries: {
      argument: { id: number; from: number };
      result: { entries: Entry[]; isDone: boolean };
    };
    passDiff: { argument: Step; result: { name: string; summary: string; old: string | null; new: string } };
    followOp: {
      argument: (Step | (InFile & { id: number })) & { line: number; to: Direction };
      result: Move;
    };
    diff: {
      argument: InFile & { old: string; new: string };
      result: { old: string; summary: string; costs: string[] };
    };
  }
}
