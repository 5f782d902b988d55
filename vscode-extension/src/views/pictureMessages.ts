/** What the memory picture's panel and its page say to each other. */

/** What to show, in steps. What is left out, the server chooses around the peak. */
export interface Sight {
  first?: number;
  steps?: number;
  /** The step whose buffers are listed. */
  chosen?: number;
  arena?: boolean;
}

export interface View extends Sight {
  width: number;
  height: number;
}

/** `subject` is the same for all pictures of one function. */
export type ToPage = { subject: string; svg: string } | { error: string };

export type FromPage = { kind: "look"; view: View } | { kind: "reveal"; line: number; column: number };
