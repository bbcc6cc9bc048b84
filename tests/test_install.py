"""make install and make deb, and the shells' completion."""

import os
from pathlib import Path

import pytest

from support import PROF, TOP, needs, needs_root, prof, run
from terminal import Terminal

pytestmark = pytest.mark.unsanitized


def make(*arguments, **options):
    """It uses the plain build as it is, whichever one is being tested."""
    return run("make", "-C", TOP, "-o", "all", *arguments, env={"PATH": os.environ["PATH"]}, **options)


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


@needs("man", "lowdown")
def test_install_and_uninstall(tmp_path, stacked):
    root = tmp_path / "with space"
    make("install", f"DESTDIR={root}", "PREFIX=/opt/p")
    assert files_under(root / "opt/p") >= {
        "bin/prof",
        "share/man/man1/prof-record.1",
        "share/bash-completion/completions/prof",
        "share/zsh/site-functions/_prof",
    }
    assert "leaf" in run(root / "opt/p/bin/prof", "report").out
    assert "PROF-SCHED(1)" in run(root / "opt/p/bin/prof", "help", "sched", "why").out
    make("uninstall", f"DESTDIR={root}", "PREFIX=/opt/p")
    assert not files_under(root)


@needs("dpkg-shlibdeps", "man", "lowdown")
def test_the_package_names_its_libraries(tmp_path):
    make("install", f"DESTDIR={tmp_path}/root", "PREFIX=/usr")
    run("util/packaging/make-deb.sh", tmp_path / "root", tmp_path, cwd=TOP)
    package = next(tmp_path.glob("prof_*.deb"))
    depends = run("dpkg-deb", "-f", package, "Depends").out
    assert all(name in depends for name in ("libelf1", "libdw1", "libtraceevent1", "libnuma1"))
    run("dpkg-deb", "-x", package, "unpacked")
    assert "PROF-TASKS(7)" in run("unpacked/usr/bin/prof", "help", "tasks").out


def test_a_missing_library_is_named_with_its_package(tmp_path):
    headers = "NEEDED_HEADERS=stdio.h:libc6-dev absent.h:libabsent-dev"
    done = make("program", f"BUILD={tmp_path}", f"PROGRAM={tmp_path}/prof", headers, status=2)
    assert "without absent.h. Install the package(s) libabsent-dev," in done.err and "CC " not in done.out


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", "record report"),
        ("sched -i x.data la", "latency"),
        ("report --hie", "--hierarchy"),
        ("report --no-ch", "--no-children"),
        ("report -ns comm,sr", "comm,srcline comm,srcfile"),
        ("report --sort=tg", "--sort=tgid"),
        ("script -F +symo", "+symoff"),
        ("sched latency -F p5", "p50"),
        ("stat -e {cs,page-f", "{cs,page-faults"),
        ("report -g --hie", "--hierarchy"),
        ("record ls --a", ""),
        ("report -i ", ""),
        ("help tas", "tasks"),
    ],
)
def test_what_may_follow(line, expected):
    offered = prof("complete", "--", *line.split(" ")).out
    assert [row.split("\t")[0] for row in offered.splitlines()] == expected.split()


@needs_root
@needs("zsh")
@pytest.mark.parametrize("shell", ["bash --norc", "zsh -f"])
def test_the_shells_complete(shell, tmp_path):
    Path("_prof").symlink_to(TOP / "ui/completion/prof.zsh")
    Path("earlier.data").touch()
    setups = {
        "bash": f". {TOP}/ui/completion/prof.bash",
        "zsh": f"fpath=({tmp_path} $fpath); autoload compinit; compinit -uD; bindkey -e",
    }
    typed = ["rec\t-e sched:sched_swi\t", "report --sort=comm,srcl\t -i ear\t"]
    # Ctrl-A goes to the start of the line, to have it written down and not run.
    keys = "".join(f"{PROF} {line}\x01echo >>lines \n" for line in typed)
    with Terminal(*shell.split()) as terminal:
        terminal.type(f"{setups[shell.split()[0]]}; echo $((6 * 7))ok\n")
        terminal.expect("42ok")
        terminal.type(keys + "echo $((6 * 8))ok\n")
        terminal.expect("48ok")
    assert Path("lines").read_text().replace(f"{PROF} ", "").splitlines() == [
        "record -e sched:sched_switch",
        "report --sort=comm,srcline -i earlier.data",
    ]
