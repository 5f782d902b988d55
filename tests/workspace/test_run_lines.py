import subprocess

import pytest

from mlir_lens.workspace.document import Document
from mlir_lens.workspace.run_lines import Pass, as_flags, parse_flags, parse_pipeline, show_pipeline


def commands(text):
    return Document(text).source.script.commands


def names(passes):
    return [each.name for each in passes]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a -x=1|b -y", [("a", "-x=1"), ("b", "-y")]),
        ("""a -x="p | q" '-y=r;s' t\\ u""", [("a", "-x=p | q", "-y=r;s", "t u")]),
        (r'a "say \"hi\" \n" ""', [("a", r'say "hi" \n', "")]),
        ("not env K=v a %s 2>&1 >%t && b <%t", [("a", "%s"), ("b",)]),
        ("(a -p=m(x); b) | c", [("a", "-p=m(x)"), ("b",), ("c",)]),
        ("%if gpu %{ a %if x %{-x%} %else %{-y%} %} %else %{ b %}", [("a", "-x")]),
        ("a %(line+2)", [("a", "3")]),
    ],
)
def test_words_are_split_as_by_a_shell(line, words):
    assert [command.words for command in commands(f"// RUN: {line}")] == words


def test_a_command_knows_its_surroundings():
    first, second = commands("\n// RUN: not bin/my-opt.exe %s -o %t \\\r\n// RUN:  2>&1 | FileCheck %s\n")
    assert (first.tool, first.line, first.must_fail, first.values_of("o")) == ("my-opt", 1, True, ["%t"])
    assert (first.redirections, second.is_piped, second.must_fail) == ((("2>&", "1"),), True, False)


def test_a_definition_holds_until_it_is_redefined():
    text = """
    // DEFINE: %{flag} = -a
    // DEFINE: %{run} = tool \\
    // DEFINE:    %{flag} %%{flag}
    // RUN: %{run}
    // REDEFINE: %{flag} = -b
    // RUN: %{run}
    // END.
    // RUN: never
    """
    assert [it.words for it in commands(text)] == [("tool", "-a", "%%{flag}"), ("tool", "-b", "%%{flag}")]


def test_a_definition_that_grows_without_end_is_cut_short():
    [command] = commands("// DEFINE: %{a} = %{a} %{a} %{a}\n// RUN: tool %{a}")
    assert len(command.words) < 100_000


def test_passes_are_followed_through_pipes_and_files():
    text = """
    // RUN: mlir-opt %s -split-input-file -cse -o %t
    // RUN: mlir-opt %t --mlir-print-ir-after=x -inline | mlir-opt -one-shot-bufferize -canonicalize | FileCheck %s
    // RUN: cat %s | my-opt --verify-each --verify-things
    // RUN: generate | mlir-opt -sccp
    """
    first, second, third = Document(text).pipelines
    assert (names(first.before_bufferization), first.line) == (["cse", "inline"], 1)
    assert first.stages[0].other_flags == [("split-input-file", None), ("o", None)]
    assert (names(second.passes), second.reads_test, third.reads_test) == (["verify-things"], True, False)


def test_a_pipeline_keeps_its_nesting():
    text = 'builtin.module(func.func(a,b{x={1,2} y=")}"}),gpu.module(any(c)),d)'
    passes = [*parse_pipeline(text.replace(",gpu", " , gpu"))]
    assert passes[1] == Pass("b", 'x={1,2} y=")}"', ("builtin.module", "func.func"))
    assert show_pipeline(passes) == text
    assert as_flags(passes[:1]) == ["--pass-pipeline=builtin.module(func.func(a))"]


@pytest.mark.parametrize("flags", ["-p 'm(a'", "-p 'm(a))'", "--pass-pipeline=m(a{)", "-cse | sh", "-cse >x"])
def test_flags_that_cannot_be_read_say_so(flags):
    stage = parse_flags(flags)
    assert stage.problem and not stage.passes


@pytest.mark.needs_mlir
def test_mlir_reads_the_printed_flags_as_it_reads_the_given_ones():
    given = "-p=builtin.module( func.func(cse , canonicalize{top-down=false}), inline,func.func(sccp))"

    def dumped(flags):
        command = ["mlir-opt-22", "--dump-pass-pipeline", *flags]
        return subprocess.run(command, input="", capture_output=True, text=True, check=True).stderr

    assert dumped(as_flags(parse_flags(f"'{given}'").passes)) == dumped([given])
