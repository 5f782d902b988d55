/** One-Shot Bufferize's options as a list to tick. */

const COMMON_OPTIONS = new Map([
  ["bufferize-function-boundaries", "Bufferize function arguments, results and calls"],
  ["allow-unknown-ops", "Accept ops that cannot be bufferized"],
  ["allow-return-allocs-from-loops", "Let a loop yield a buffer other than its iter_arg"],
  ["function-boundary-type-conversion=identity-layout-map", "Plain layouts in signatures"],
  ["unknown-type-conversion=identity-layout-map", "Plain layouts around unknown ops"],
  ["analysis-heuristic=top-down", "Decide earlier ops first"],
  ["copy-before-write", "Skip the analysis and copy at every write"],
  ["must-infer-memory-space", "Assume no default memory space"],
  ["use-encoding-for-memory-space", "Take a tensor's encoding as its memory space"],
]);

export interface OptionItem {
  label: string;
  description: string | undefined;
  picked: boolean;
}

/** The common options and whatever else `options` holds, with those that it holds ticked. */
export function optionItems(options: string): OptionItem[] {
  const present = new Set(options.match(/(?:"[^"]*"|'[^']*'|\{[^}]*\}|\S)+/g));
  return [...new Set([...COMMON_OPTIONS.keys(), ...present])].map((label) => ({
    label,
    description: COMMON_OPTIONS.get(label),
    picked: present.has(label),
  }));
}

/** The ticked items as `mlir-opt` takes them. Of two values for one option, the newly ticked one stays. */
export function joinOptions(ticked: readonly OptionItem[]): string {
  const byName = new Map<string, string>();
  for (const { label, picked } of ticked) {
    const name = label.replace(/=.*/s, "");
    if (!picked || !byName.has(name)) byName.set(name, label);
  }
  return [...byName.values()].join(" ");
}
