import pytest

from mlir_lens.workspace.settings import parse_size
from support.command_line import mlir_lens

COPYING = """\
func.func @f(%t: tensor<512xf32>, %x: f32, %i: index) -> (tensor<512xf32>, f32) {
  %u = tensor.insert %x into %t[%i] : tensor<512xf32>
  %old = tensor.extract %t[%i] : tensor<512xf32>
  return %u, %old : tensor<512xf32>, f32
}
"""


def check(folder, *flags, text=COPYING):
    return mlir_lens("check", "--disable", "buffer-copy", *flags, "-", given=text.encode(), cwd=folder)


def test_sizes():
    assert [*map(parse_size, [7, "7 B", "2k", "2KiB", "1.5MB"])] == [7, 7, 2048, 2048, 1_500_000]


@pytest.mark.parametrize("value", ["-1", True, "2 furlongs", "1e9"])
def test_what_is_no_size(value):
    with pytest.raises(ValueError, match="such as"):
        parse_size(value)


def test_a_function_may_reach_its_limits_but_not_pass_them(tmp_path):
    assert check(tmp_path, "--max-copies=1", "--max-copied-bytes=2KiB", "--max-peak=2048") == (0, "", "")
    status, output, _ = check(tmp_path, "--max-copies=0", "--max-copied-bytes=2KB", "--max-peak=2047")
    assert status == 1
    assert output.replace("-:1:1: warning: @f ", "").replace(" [over-budget]", "").splitlines() == [
        "makes 1 copy, and max-copies is 0",
        "copies 2,048 bytes (2 KiB), and max-copied-bytes is 2,000",
        "holds 2,048 bytes (2 KiB) at its peak, and max-peak is 2,047",
    ]


def test_a_flag_outranks_the_project_file(tmp_path):
    (tmp_path / "mlir-lens.toml").write_text('[check]\nmax-copies = 0\nmax-peak = "1MiB"')
    assert (check(tmp_path).status, check(tmp_path, "--max-copies", "1").status) == (1, 0)


def test_a_size_that_is_not_known_is_said_to_be_so(tmp_path):
    status, output, _ = check(tmp_path, "--max-peak=1M", text=COPYING.replace("512", "?"))
    assert (status, "may be over its budget" in output) == (0, True)
