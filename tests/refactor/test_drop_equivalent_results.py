"""Results that are just an argument."""

import pytest

from support.refactoring import applied, check, check_declined, check_not_offered

KIND = "refactor.rewrite.dropEquivalentResults"


def test_calls_in_a_chain_and_the_results_that_stay():
    check(
        KIND,
        """
        $0func.func @f(%t: tensor<4xf32>, %n: index) -> (index, tensor<4xf32>, index) {
          %m = arith.addi %n, %n : index
          return %m, %t, %m : index, tensor<4xf32>, index
        }
        func.func @g(%a: tensor<4xf32>, %n: index) -> (tensor<4xf32>, index) {
          %r:3 = call @f(%a, %n) : (tensor<4xf32>, index) -> (index, tensor<4xf32>, index)
          %x, %y, %z = call @f(%r#1, %r#2) : (tensor<4xf32>, index) -> (index, tensor<4xf32>, index)
          return %y, %z : tensor<4xf32>, index
        }
        """,
        """
        func.func @f(%t: tensor<4xf32>, %n: index) -> (index, index) {
          %m = arith.addi %n, %n : index
          return %m, %m : index, index
        }
        func.func @g(%a: tensor<4xf32>, %n: index) -> (tensor<4xf32>, index) {
          %r:2 = call @f(%a, %n) : (tensor<4xf32>, index) -> (index, index)
          %x, %z = call @f(%a, %r#1) : (tensor<4xf32>, index) -> (index, index)
          return %a, %z : tensor<4xf32>, index
        }
        """,
    )


def test_a_cast_moves_to_the_callers():
    check(
        KIND,
        """
        $0func.func @f(%m: memref<4xf32>) -> memref<?xf32> {
          %c = memref.cast %m : memref<4xf32> to memref<?xf32>
          return %c : memref<?xf32>
        }
        func.func @g(%a: memref<4xf32>) -> memref<?xf32> {
          %r = call @f(%a) : (memref<4xf32>) -> memref<?xf32>
          return %r : memref<?xf32>
        }
        """,
        """
        func.func @f(%m: memref<4xf32>) {
          return
        }
        func.func @g(%a: memref<4xf32>) -> memref<?xf32> {
          %r = memref.cast %a : memref<4xf32> to memref<?xf32>
          call @f(%a) : (memref<4xf32>) -> ()
          return %r : memref<?xf32>
        }
        """,
    )


def function(body, type_="memref<4xf32>"):
    text = (
        f"$0func.func @f(%a: $T, %b: $T, %p: i1, %n: index, %x: f32) -> $T {{\n{body}\nreturn %r : $T\n}}\n"
    )
    return text.replace("$T", type_)


LOOP = "%r = scf.for %i = %n to %n step %n iter_args(%c = %a) -> $T {{\nscf.yield {} : $T\n}}"


def test_an_argument_that_a_loop_hands_on():
    assert applied(KIND, function(LOOP.format("%c"))).endswith("}\nreturn\n}\n")


@pytest.mark.parametrize(
    "text",
    [
        function(LOOP.format("%b")),
        function("%r = arith.select %p, %a, %b : $T"),
        function("%r = memref.subview %a[0] [%n] [1] : $T to $T", "memref<?xf32>"),
        function('%r = "my.op"(%a) ({}) : ($T) -> $T'),
        function("%r = tensor.insert %x into %a[%n] : $T", "tensor<4xf32>"),
    ],
)
def test_a_result_that_may_be_something_else(text):
    check_not_offered(KIND, text)


def test_a_function_whose_address_is_taken():
    check_declined(
        KIND, function(LOOP.format("%c")) + '"my.table"() {entry = @f} : () -> ()', "not a direct call"
    )
