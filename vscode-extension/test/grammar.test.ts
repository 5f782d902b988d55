import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { loadWASM, OnigScanner, OnigString } from "vscode-oniguruma";
import { INITIAL, parseRawGrammar, Registry } from "vscode-textmate";

const MARKDOWN = "text.html.markdown";
const INJECTION = "markdown.mlir-lens.codeblock";
const GRAMMARS: Record<string, string> = {
  "source.mlir": readFileSync("syntaxes/mlir.tmLanguage.json", "utf8"),
  [INJECTION]: readFileSync("syntaxes/markdown.tmLanguage.json", "utf8"),
  [MARKDOWN]: JSON.stringify({ scopeName: MARKDOWN, patterns: [] }),
};

const registry = new Registry({
  onigLib: loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm"))).then(() => ({
    createOnigScanner: (patterns: string[]) => new OnigScanner(patterns),
    createOnigString: (text: string) => new OnigString(text),
  })),
  loadGrammar: (scope) => Promise.resolve(parseRawGrammar(GRAMMARS[scope] ?? "", "grammar.json")),
  getInjections: (scope) => (scope === MARKDOWN ? [INJECTION] : []),
});

/** Each key of `expected` is a whole token of `text`, and its innermost scope starts with the value. */
function check(text: string, expected: Record<string, string>, language = "source.mlir"): void {
  test(JSON.stringify(text), async () => {
    const grammar = await registry.loadGrammar(language);
    assert.ok(grammar);
    const scopes = new Map<string, string | undefined>();
    let state = INITIAL;
    for (const line of text.split("\n")) {
      const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
      for (const token of tokens) {
        scopes.set(line.slice(token.startIndex, token.endIndex), token.scopes.at(-1));
      }
      state = ruleStack;
    }
    for (const [token, scope] of Object.entries(expected)) {
      assert.equal(scopes.get(token)?.slice(0, scope.length), scope, `${token} in ${[...scopes].join("|")}`);
    }
  });
}

const OP = "keyword.control.op";
const TYPE = "support.type";
const VALUE = "variable.other.value";

check("func.func private @main(%arg0: i32)", {
  "func.func": OP,
  private: "storage.modifier",
  "@main": "entity.name.function",
  "%arg0": VALUE,
  i32: TYPE,
});
check("%a.b-c = index.add %x#1, %0", { "%a.b-c": VALUE, "index.add": OP, "%x#1": VALUE, "%0": VALUE });
check('"test.op"() {name = "a // b", llvm.noalias}', {
  '"test.op"': OP,
  name: "entity.other.attribute-name",
  "a // b": "string.quoted",
  "llvm.noalias": "entity.other.attribute-name",
});
check("tensor<0x?xbf16>", { tensor: TYPE, "0": "constant.numeric", "?": "constant.numeric", bf16: TYPE });
check("memref<2xvector<[4]xf8E4M3FN>>", { memref: TYPE, vector: TYPE, f8E4M3FN: TYPE });
check("dense<0xff800000> 1.5e-03", { "0xff800000": "constant.numeric", "1.5e-03": "constant.numeric" });
check("tt.load %p : tensor<128x!tt.ptr<f16>, #blocked>", {
  "tt.load": OP,
  "!tt.ptr": "entity.name.type",
  "#blocked": "variable.other.constant",
});
check("^bb1: return", { "^bb1": "entity.name.label", return: OP });
check('"never closed\narith.addi', { "arith.addi": OP });
check("// RUN: mlir-opt %s --cse\narith.addi", {
  "RUN:": "keyword.control.lit",
  "%s": "variable",
  "--cse": "string",
  "arith.addi": OP,
});
check("//  CHECK-NEXT: %[[A:.*]] = {{.+}}", {
  "CHECK-NEXT:": "keyword.control.filecheck",
  A: "variable",
  "{{.+}}": "string.regexp",
});
check("// NO-ANALYSIS-LABEL: func", { "NO-ANALYSIS-LABEL:": "keyword.control.filecheck" });
check("// TODO: arith.addi", { " TODO: arith.addi": "comment.line" });
check("// expected-error @+1 {{bad}}", { "expected-error": "keyword.control.expected" });
check("```mlir\n%a = arith.addi\n```\nscf.for", { "arith.addi": OP, "scf.for": MARKDOWN }, MARKDOWN);
check("```mlir\n\n```\nscf.for", { "scf.for": MARKDOWN }, MARKDOWN);
check("```python\nos.path\n```", { "os.path": MARKDOWN }, MARKDOWN);

test("a word takes a name whole", () => {
  const { wordPattern } = JSON.parse(readFileSync("language-configuration.json", "utf8")) as {
    wordPattern: string;
  };
  const words = "%a.b-1 = func.call @f(%0) ^bb1 #map".match(new RegExp(wordPattern, "g"));
  assert.deepEqual(words, ["%a.b-1", "func.call", "@f", "%0", "^bb1", "#map"]);
});
