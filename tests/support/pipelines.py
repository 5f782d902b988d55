"""Dumps, diffs and random edits, for the tests of the pipeline layer."""

import re

from mlir_lens.pipeline.diff.files import FileDiff
from mlir_lens.pipeline.dumps.reading import dumps_in
from mlir_lens.pipeline.dumps.timeline import Timeline
from mlir_lens.workspace.document import Document

CSE_MAKES_A_COPY = """\
// RUN: mlir-opt %s -canonicalize -cse -one-shot-bufferize="bufferize-function-boundaries" | FileCheck %s
func.func @two(%a: tensor<8x8xf32>, %z: f32) -> (tensor<8x8xf32>, tensor<8x8xf32>) {
  %e = tensor.empty() : tensor<8x8xf32>
  %zeros = linalg.fill ins(%z : f32) outs(%e : tensor<8x8xf32>) -> tensor<8x8xf32>
  %e2 = tensor.empty() : tensor<8x8xf32>
  %again = linalg.fill ins(%z : f32) outs(%e2 : tensor<8x8xf32>) -> tensor<8x8xf32>
  %x = linalg.matmul ins(%a, %a : tensor<8x8xf32>, tensor<8x8xf32>) outs(%again : tensor<8x8xf32>) -> tensor<8x8xf32>
  %y = linalg.matmul ins(%a, %x : tensor<8x8xf32>, tensor<8x8xf32>) outs(%zeros : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %x, %y : tensor<8x8xf32>, tensor<8x8xf32>
}
"""
SCRIPT = """\
func.func @f(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %sum = linalg.add ins(%a, %a : tensor<8xf32>, tensor<8xf32>) outs(%b : tensor<8xf32>) -> tensor<8xf32>
  return %sum : tensor<8xf32>
}
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %add = transform.structured.match ops{["linalg.add"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loop = transform.structured.tile_using_for %add tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %generic = transform.structured.generalize %tiled : (!transform.any_op) -> !transform.any_op
    transform.print %generic : !transform.any_op
    transform.yield
  }
}
"""


def diff(old, new):
    return FileDiff(Document(old), Document(new))


def lit(old, new):
    """The lines that differ, without their indentation."""
    return [line.sign + line.text.strip() for line in diff(old, new).lines() if line.sign != " "]


def timeline(log):
    document = Document(log)
    return Timeline(dumps_in(document.buffer.lines), document)


def shell_script(folder, body):
    """It stands in for a user's program, and runs in `folder`."""
    path = folder / "my opt"
    path.write_text(f"#!/bin/sh\ncd '{folder}'\n{body}\n")
    path.chmod(0o755)
    return path


class RandomEdits:
    """Edits a text in which each op starts a line and each value has a name of its own.

    `changed` has the lines of the ops that change. No two edits touch one op, so each stays recognisable.
    """

    def __init__(self, text, rng, attempts):
        self.lines, self.rng = text.split("\n"), rng
        self.added, self.removed, self.changed = 0, 0, set()
        self._touched = set()
        ops = [op for op in Document(text).chunks[0].root.walk() if len(op.results) == 1]
        for op in rng.sample(ops, min(attempts, len(ops))):
            near = {op, *(use.op for use in op.results[0].uses), *(it.value.op for it in op.operands)}
            edit = rng.choice(
                [self._delete, self._insert, self._replace, self._move, self._rewire, self._tag]
            )
            if self._touched.isdisjoint([*near, *op.ancestors()]) and edit(op):
                self._touched |= {it for it in (*near, *op.walk()) if it.name != "func.func"}

    def _use_instead(self, uses, name):
        for use in uses:
            line = use.op.line
            self.lines[line] = re.sub(rf"{re.escape(use.name)}(?![\w#])", name, self.lines[line])
            self.changed.add(line)
        return True

    def _delete(self, op):
        same = [it for it in op.operands if it.type == op.results[0].type]
        if not same or not self._touched.isdisjoint(op.walk()):
            return False
        self.lines[op.line : op.line + op.height + 1] = [""] * (op.height + 1)
        self.removed += len([*op.walk()])
        return self._use_instead(op.results[0].uses, same[0].name)

    def _insert(self, op):
        [result] = op.results
        if not re.fullmatch("f32|tensor<.*f32>", result.type.text):
            return False
        self.lines[op.line + op.height] += f"\n%n{op.line} = arith.negf {result.name} : {result.type.text}"
        self.added += 1
        return self._use_instead(result.uses, f"%n{op.line}")

    def _replace(self, op):
        if op.name == "arith.addf":
            self.lines[op.line] = self.lines[op.line].replace("addf", "subf")
            self.added, self.removed = self.added + 1, self.removed + 1
        return op.name == "arith.addf"

    def _move(self, op):
        first = op.block.ops[0]
        if op.name != "tensor.empty" or op.operands or op.block.ops.index(op) < 5 or first in self._touched:
            return False
        self.lines[first.line], self.lines[op.line] = f"{self.lines[op.line]}\n{self.lines[first.line]}", ""
        self.changed.add(op.line)
        self._touched.add(first)
        return True

    def _rewire(self, op):
        use = self.rng.choice(op.operands) if op.operands and not op.height else None
        earlier = (it for it in op.block.ops[: op.block.ops.index(op)] if it not in self._touched)
        values = [
            v for it in earlier for v in it.results if use and v.type == use.type and v is not use.value
        ]
        if values:
            value = self.rng.choice(values)
            self._touched.add(value.op)
            self._use_instead([use], value.name)
        return bool(values)

    def _tag(self, op):
        if op.name == "tensor.empty":
            self.lines[op.line] = self.lines[op.line].replace(") :", ") {edited} :")
            self.changed.add(op.line)
        return op.name == "tensor.empty"


def model(layers):
    """Equal layers with equal weights, which only their place and their uses tell apart."""
    weights = [f"%w{n} = arith.constant dense_resource<__elided__> : tensor<8x8xf32>" for n in range(layers)]
    body = [
        f"""%e{n} = tensor.empty() : tensor<8x8xf32>
        %z{n} = linalg.fill ins(%zero : f32) outs(%e{n} : tensor<8x8xf32>) -> tensor<8x8xf32>
        %m{n} = linalg.matmul ins(%x{n}, %w{n} : tensor<8x8xf32>, tensor<8x8xf32>) outs(%z{n} : tensor<8x8xf32>) -> tensor<8x8xf32>
        %x{n + 1} = linalg.generic {{indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}} ins(%x{n} : tensor<8x8xf32>) outs(%m{n} : tensor<8x8xf32>) {{
        ^bb0(%a: f32, %b: f32):
          %sum = arith.addf %a, %b : f32
          linalg.yield %sum : f32
        }} -> tensor<8x8xf32>"""
        for n in range(layers)
    ]
    head = "#id = affine_map<(i, j) -> (i, j)>\nfunc.func @main(%x0: tensor<8x8xf32>, %zero: f32) -> tensor<8x8xf32> {"
    return "\n".join([head, *weights, *body, f"return %x{layers} : tensor<8x8xf32>", "}", ""])
