"""A recording in progress survives other recordings in its directory."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import PROF, counts, list_open_paths, needs_perf, prof, run, wait_until


def list_files():
    return sorted(os.listdir())


def read_command_line(path):
    return prof("report", "--header-only", "-i", path).out


@pytest.fixture
def start_recording(background, split):
    """Starts a recorder whose command runs `split`, then waits for the end of its input, then runs it again."""

    def start(*options, marker="first-marker", stdout=subprocess.DEVNULL):
        script = f"{split} 0.05 1; echo started >&2; read line; {split} 0.05 1; : {marker}"
        streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
        recorder = background(PROF, "record", *options, "sh", "-c", script, **streams)
        assert b"started\n" in iter(recorder.stderr.readline, b"")
        wait_until(lambda: is_published(recorder))
        return recorder

    return start


def is_published(recorder):
    """Whether the recorder's file has lost its temporary name."""
    return any(Path(path).name in ("perf.data", "perf.data.old") for path in list_open_paths(recorder.pid))


def finish_recording(recorder, status=0):
    stderr = recorder.communicate(timeout=60)[1].decode()
    assert recorder.returncode == status, stderr
    return stderr


def assert_is_recording_of(path, marker="first-marker"):
    assert marker in read_command_line(path) and "heavy" in counts("sym", "-i", path)


@pytest.mark.parametrize("options", [[], ["-g"], ["-z"], ["--overwrite"]])
def test_recording_takes_its_name_back(start_recording, options):
    recorder = start_recording(*options)
    for index in range(3):
        prof("record", "true", f"short-{index}")
        assert f"short-{index}" in read_command_line("perf.data")
    assert " perf.data " in finish_recording(recorder)
    assert list_files() == ["perf.data", "perf.data.old"] and "short-2" in read_command_line("perf.data.old")
    assert_is_recording_of("perf.data")


def test_killed_recording_stays_under_the_announced_name(start_recording):
    recorder = start_recording()
    notice = prof("record", "true").err
    recorder.kill()
    recorder.wait()
    for _ in range(2):
        prof("record", "true")
    (path,) = Path().glob("perf.data.in-progress-*")
    assert path.name in notice and "first-marker" in read_command_line(path)


def test_each_of_several_recordings_ends_as_perf_data(start_recording):
    recorders = [start_recording(marker=f"marker-{index}") for index in range(4)]
    for index in (1, 3, 0, 2):
        finish_recording(recorders[index])
        assert_is_recording_of("perf.data", f"marker-{index}")
    assert list_files() == ["perf.data", "perf.data.old"]


def test_recording_to_the_old_name(start_recording):
    recorder = start_recording("-o", "perf.data.old")
    for _ in range(3):
        prof("record", "true")
    finish_recording(recorder)
    assert_is_recording_of("perf.data.old")


def test_recording_through_a_symbolic_link(start_recording):
    recorder = start_recording()
    os.symlink("perf.data", "link")
    for _ in range(2):
        prof("record", "-o", "link", "true")
    assert "unlinked" not in finish_recording(recorder)
    assert_is_recording_of("perf.data")


def test_recording_to_redirected_standard_output(start_recording):
    with open("perf.data", "wb") as output:
        recorder = start_recording("-o", "-", stdout=output)
        for _ in range(2):
            prof("record", "true")
        finish_recording(recorder)
        assert_is_recording_of("perf.data")
        assert "in progress" not in prof("record", "true").err


def test_series_survives_and_spares_other_recordings(start_recording):
    plain = start_recording(marker="plain-marker")
    series = start_recording("--switch-output", marker="series-marker")
    for _ in range(2):
        prof("record", "true", "short-marker")
    series.send_signal(signal.SIGUSR2)
    wait_until(lambda: list(Path().glob("perf.data.2*[0-9]")))
    finish_recording(series)
    finish_recording(plain)
    paths = list(Path().glob("perf.data.2*"))
    assert len(paths) == 2 and all("series-marker" in read_command_line(path) for path in paths)
    assert_is_recording_of("perf.data", "plain-marker")


def test_series_skips_a_timestamp_that_is_taken(start_recording):
    """Every name of the next few seconds is taken, alternately as a finished and as a partial file."""
    recorder = start_recording("--switch-output")
    seconds = [run("date", "-d", f"{offset} seconds", "+%Y%m%d%H%M%S").out.strip() for offset in range(6)]
    paths = {Path(f"perf.data.{second}{index:02}{'.part' * (index % 2)}") for second in seconds for index in range(100)}
    for path in paths:
        path.write_text("taken")
    finish_recording(recorder)
    (new_path,) = set(Path().iterdir()) - paths
    assert all(path.read_text() == "taken" for path in paths)
    assert_is_recording_of(new_path)


@pytest.mark.parametrize("options", [[], ["--switch-output"]])
def test_unlinked_recording_is_restored(start_recording, options):
    recorder = start_recording(*options)
    os.unlink("perf.data")
    assert "unlinked" in finish_recording(recorder)
    (path,) = list_files()
    assert_is_recording_of(path)
    assert b"PROFNAME" in Path(path).read_bytes()


@needs_perf
@pytest.mark.parametrize("count", [1, 2])
def test_recording_survives_perf(start_recording, count):
    recorder = start_recording()
    for _ in range(count):
        run("perf", "record", "-B", "-N", "--no-bpf-event", "-o", "perf.data", "true", "perf-marker")
    finish_recording(recorder)
    assert_is_recording_of("perf.data")
    assert list_files() == ["perf.data", "perf.data.old"] and "perf-marker" in read_command_line("perf.data.old")


def test_name_that_the_user_gives_is_kept(start_recording):
    recorder = start_recording()
    os.rename("perf.data", "mine.data")
    assert "mine.data" in finish_recording(recorder) and list_files() == ["mine.data"]
    assert_is_recording_of("mine.data")


def test_recording_that_cannot_be_restored_is_an_error(start_recording):
    os.mkdir("directory")
    recorder = start_recording("-o", "directory/perf.data")
    run("rm", "-r", "directory")
    assert "cannot restore" in finish_recording(recorder, status=1)


def test_other_output_does_not_replace_a_recording_that_began_later(split):
    script = f"{split} 0.1 1; {PROF} record -q -o out true"
    assert "out is a recording" in prof("flamegraph", "-o", "out", "sh", "-c", script, status=2).err
    assert Path("out").read_bytes().startswith(b"PERFILE2")
