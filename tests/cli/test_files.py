"""What every command does with the files that it reads and writes, and with its exit status."""

import os
import signal
import subprocess
import sys

import pytest

from mlir_lens.cli.files import files_in, write_output
from mlir_lens.cli.main import UsageError
from mlir_lens.text.files import UnreadableError, read_lines
from mlir_lens.text.writing import write_file
from mlir_lens.workspace.project import find_project_file, load_project
from mlir_lens.workspace.settings import Settings
from support.command_line import COMMAND, mlir_lens

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and signals")

VALID = "func.func @f() {\n  return\n}\n"
WRITE = "import sys, pathlib; from mlir_lens.text.writing import write_file; write_file(pathlib.Path(sys.argv[1]), [b'x' * 9000])"


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.mlir").write_text(VALID)
    return tmp_path / "a.mlir"


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize("new", [b"short", b"long" * 100])
def test_a_written_file_keeps_its_links_and_permissions(path, link, new):
    link(path, other := path.with_name("other"))
    path.chmod(0o640)
    write_file(other, [new])
    assert (path.read_bytes(), path.stat().st_mode & 0o777, other.samefile(path)) == (new, 0o640, True)
    assert len(os.listdir(path.parent)) == 2


@pytest.mark.skipif(sys.platform == "win32" or os.getuid() != 0, reason="only root can give a file away")
def test_a_written_file_keeps_its_owner(path):
    os.chown(path, 1234, 5678)
    write_file(path, [b"new"])
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize("has_link", [False, True])
def test_a_failed_write_leaves_the_old_file_and_no_draft(path, has_link):
    import resource

    if has_link:
        os.link(path, path.with_name("other"))
    done = subprocess.run(
        [sys.executable, "-B", "-c", WRITE, path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
    )
    assert b"File too large" in done.stderr
    assert (path.read_text(), len(os.listdir(path.parent))) == (VALID, 1 + has_link)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_write_is_finished(tmp_path, number):
    script = f"""
import os, pathlib, signal, time
from mlir_lens.cli import check, main
from mlir_lens.text.writing import write_file
# A job in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
def pieces():
    yield b"first "
    os.kill(os.getpid(), {int(number)})
    time.sleep(0.3)
    yield b"second"
check.run = lambda _: write_file(pathlib.Path("out"), pieces()) or time.sleep(60)
main.main()
"""
    done = subprocess.run([sys.executable, "-c", script, "check", "-"], cwd=tmp_path, timeout=50)
    assert (done.returncode, os.listdir(tmp_path)) == (128 + number, ["out"])
    assert (tmp_path / "out").read_text() == "first second"


def test_an_output_never_replaces_an_input(path):
    os.symlink(path, link := path.with_name("link"))
    with pytest.raises(UsageError, match="made from"):
        write_output(link, [b""], [path])
    assert path.read_text() == VALID


def test_a_closed_pipe_does_not_hide_a_later_error(tmp_path):
    (tmp_path / "a.mlir").write_text("linalg.brand_new\n" * 300)
    (tmp_path / "b.mlir").write_text("arith.addi\n")
    with subprocess.Popen([*COMMAND, "check", tmp_path], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_named(path):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "analyze", path], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "mlir-lens: standard output: No space left on device\n")


def test_a_folder_that_cannot_be_listed_is_not_passed_over(path, monkeypatch):
    (locked := path.with_name("locked")).mkdir()
    path.with_suffix(".ttgir").touch()
    scandir = os.scandir

    def refusing(name):
        if name == str(locked):
            raise PermissionError(13, "Permission denied", name)
        return scandir(name)

    monkeypatch.setattr(os, "scandir", refusing)
    assert files_in([str(path.parent)]) == [str(path), str(path.with_suffix(".ttgir")), str(locked)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_a_wide_encoding_is_named(path, encoding):
    path.write_text(VALID, encoding)
    with pytest.raises(UnreadableError, match=encoding[:6].upper()):
        read_lines(path)


@pytest.mark.parametrize("command", ["analyze", "refactor outParams --write", "check --severity error"])
def test_a_faulty_project_file_is_refused(path, command):
    path.with_name("mlir-lens.toml").write_text("[bufferization")
    status, output, errors = mlir_lens(*command.split(), path)
    assert (status, output, "mlir-lens.toml: Expected ']'" in errors) == (2, "", True)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[bufferisation]", "there is no section [bufferisation]; did you mean 'bufferization'?"),
        ("[bufferization]\ncopy_op = 1", "[bufferization] has no key 'copy_op'; did you mean 'copy-op'?"),
        ("options = ''", "'options' is in no section; put it under [bufferization]"),
        ("[diagnostics]\ndisabled = ['bufer-copy']", "no rule 'bufer-copy'; did you mean 'buffer-copy'?"),
        ("[bufferization]\noptions = 'fast'", "options: One-Shot Bufferize has no option 'fast'"),
    ],
)
def test_an_unknown_name_in_the_project_file_is_named(tmp_path, text, problem):
    (file := tmp_path / "mlir-lens.toml").write_text(text)
    [found] = load_project(file, Settings()).problems
    assert found.endswith(problem)


def test_an_unknown_rule_is_refused(path):
    assert mlir_lens("check", "--disable", "dominanse", path).errors.endswith("mean 'dominance'?\n")


def test_the_project_file_is_above_the_file_and_not_above_the_way_to_it(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    (tmp_path / "a/mlir-lens.toml").touch()
    assert find_project_file(tmp_path / "a/../b/x.mlir") is None
    assert find_project_file(tmp_path / "b/../a/x.mlir").samefile(tmp_path / "a/mlir-lens.toml")


def test_spawned_workers_leave_nothing_behind(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.mlir").write_text(f"// {'x' * 200_000}\n{VALID}")
    script = "import multiprocessing as m; m.set_start_method('spawn'); from mlir_lens.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", script, "check", tmp_path], capture_output=True, timeout=100)
    assert (done.returncode, done.stderr) == (0, b"")
