import re

import pytest

from mlir_lens.ide.rename import RenameRefused, name_to_rename, rename
from mlir_lens.text.edits import apply_edits
from support import mlir_opt
from support.cursor import check_marked, open_at, tidy

NESTED = """
    func.func @f(%c: i1) -> i32 {
      %before = arith.constant 0 : i32
      %result = scf.if %c -> i32 {
        %inner = arith.constant 1 : i32
        scf.yield %inner : i32
      } else {
        %sibling = arith.addi %before, %before : i32
        scf.yield %sibling : i32
      }
      %after = arith.addi %result, %before : i32
      return %after : i32
    }
"""
NAMES = ["%c", "%before", "%result", "%inner", "%sibling", "%after"]


def renamed(fixture, name):
    document, position = open_at(fixture)
    return apply_edits(document.buffer, rename(document, position, name))


@pytest.mark.parametrize(
    ("fixture", "name", "written"),
    [
        ("«%$0a» = t.make\nt.use «%a», %ab // %a", "b", "%b"),
        ("«%a» = t.make\nt.use «%a$0»", " %12 ", "%12"),
        ("«%a» = t.make\nt.use «%a$0»", "a", "%a"),
        ("%q, «%r»:2 = t.make\nt.use «%r»#0, «%$0r»#1, «%r»", "pair", "%pair"),
        ("func.func @f() {\n  cf.br «^$0a»\n«^a»:\n  return\n}", "exit", "^exit"),
        ("«#$0a» = 1\n!b = i1\nt.use {x = «#a»}", "b", "#b"),
        ("«!$0a» = i1\nfunc.func private @f(tensor<4x«!a»>)", "!bit", "!bit"),
        ("func.func private «@$0f»()\nt.call «@f»()\nmodule { func.func private @g() }", "g", "@g"),
        ("func.func private «@$0f»()\nt.call «@f»()", '"a b"', '@"a b"'),
        ('func.func private «@"a$0 b"»()\nt.call «@"a\\20b"»()', "@g", "@g"),
    ],
)
def test_rename(fixture, name, written):
    assert renamed(fixture, name) == re.sub("«.*?»", lambda _: written, tidy(fixture))


def test_a_name_does_not_run_into_the_next_word():
    assert renamed("%$00 = t.make\nt.use %0to", "a") == "%a = t.make\nt.use %a to"


def test_generic_form_keeps_its_string():
    text = '"t.f"() {{sym_name = "{0}"}} : () -> ()\n"t.use"() {{a = @{0}}} : () -> ()'
    assert renamed(text.format("f").replace("@", "@$0"), "g") == text.format("g")


@pytest.mark.parametrize(
    ("fixture", "name", "reason"),
    [
        ("%$0a = t.make\n%b:2 = t.make", "b", "%b is already defined on line 2"),
        ("%$0a = t.make\nt.use %b", "b", "The %b on line 2 would change"),
        ("%a = t.make\nfunc.func @f(%$0b: i1) {\n  return\n}", "a", "already defined on line 1"),
        ("%$0a = t.make", "1x", "not a valid name"),
        ("%$0a = t.make", "a#1", "not a valid name"),
        ("%$0a = t.make", "@a", "not a valid name"),
        ("%$0a = t.make", "é", "not a valid name"),
        ("%$0a = t.make", "", "not a valid name"),
        ("t.ma$0ke", "a", "Only a value"),
        ("t.r {\n^$0a:\n  t.br ^b\n^b:\n}", "b", "already defined on line 4"),
        ("t.r {\n^$0a:\n  t.br ^b\n}", "b", "would change"),
        ("#$0a = 1\n#b = 2", "b", "already defined on line 2"),
        ("#$0a = 1\nt.use #b", "b", "would change"),
        ("#$0a = 1", "t.b", "belongs to a dialect"),
        ("func.func private @$0f()\nfunc.func private @g()", "g", "already defined on line 2"),
        ("func.func private @$0f()\nfunc.call @g() : () -> ()", "g", "would change"),
        ("module @m { func.func private @$0f() }\nt.call @m::@g()", "g", "would change"),
        (
            "func.func private @$0f()\nt.box {\n  func.func private @g()\n  t.call @f()\n}",
            "g",
            "already defined",
        ),
        (
            "func.func private @g()\nt.box {\n  func.func private @$0f()\n  t.call @g()\n}",
            "g",
            "would change",
        ),
        ("module { func.func private @$0f() }\nt.call @f()", "g", "cannot tell whether the @f on line 2"),
        ("func.func private @$0f()", "a b", "put it in quotes"),
    ],
)
def test_refused(fixture, name, reason):
    with pytest.raises(RenameRefused, match=reason):
        renamed(fixture, name)


def test_prepare_leaves_out_the_member():
    check_marked(
        "%r:2 = t.make\nt.use «%r»#$01", lambda document, position: [name_to_rename(document, position)]
    )
    assert name_to_rename(*open_at("t.u$0se")) is None


@pytest.mark.needs_mlir
@pytest.mark.parametrize("old", NAMES)
def test_a_value_is_refused_just_the_names_that_mlir_refuses(old):
    for new in set(NAMES) - {old}:
        expected = tidy(NESTED).replace(old, new)
        fixture = NESTED.replace(old, f"$0{old}", 1)
        if mlir_opt(expected).returncode == 0:
            assert renamed(fixture, new) == expected
        else:
            with pytest.raises(RenameRefused):
                renamed(fixture, new)
