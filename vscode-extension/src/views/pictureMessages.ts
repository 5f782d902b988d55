/** What the memory picture's panel and its page say to each other. */

export type ToPage = { title: string; svg: string } | { error: string };

export type FromPage = { kind: "ready" } | { kind: "reveal"; line: number; column: number };
