import assert from "node:assert/strict";
import { test } from "node:test";
import { joinOptions, optionItems } from "../src/optionList";

function check(options: string, tick: string, expected: string): void {
  test(`ticking ${tick} beside ${options}`, () => {
    const ticked = optionItems(options).filter(({ label, picked }) => picked || label === tick);
    assert.equal(joinOptions(ticked), expected);
  });
}

check("allow-unknown-ops", "copy-before-write", "allow-unknown-ops copy-before-write");
check("dialect-filter={scf, tensor}", "allow-unknown-ops", "allow-unknown-ops dialect-filter={scf, tensor}");
check("analysis-heuristic=bottom-up", "analysis-heuristic=top-down", "analysis-heuristic=top-down");
check("allow-unknown-ops=0", "allow-unknown-ops", "allow-unknown-ops");
