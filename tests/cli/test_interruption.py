import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
from making import command, noise, run, write

import timbrel

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
N_TRACKS = 40


@pytest.fixture(scope="module")
def music(tmp_path_factory):
    folder = tmp_path_factory.mktemp("music")
    for number in range(N_TRACKS):
        write(folder / f"{number:02}.wav", noise(20, number))
    return folder


def stored(home):
    with (
        suppress(sqlite3.OperationalError),
        closing(sqlite3.connect(f"file:{home}/catalog.sqlite?mode=rw", uri=True)) as db,
    ):
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return db.execute("SELECT count(*) FROM frames").fetchone()[0]
    return 0


@pytest.mark.parametrize(("number", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_an_interrupted_scan_keeps_its_work_and_the_next_resumes(music, home, number, status):
    arguments = command("scan", music, "--jobs", "1")
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:  # Run it in short bursts, so that it cannot finish however fast the machine.
            time.sleep(0.02)
            if not (home / "catalog.sqlite-journal").exists() and stored(home):
                break
            os.killpg(process.pid, signal.SIGSTOP)
            time.sleep(0.05)
            os.killpg(process.pid, signal.SIGCONT)
        os.killpg(process.pid, getattr(signal, number))
        assert "Traceback" not in process.stderr.read()
    kept = stored(home)
    assert process.returncode == status
    assert 0 < kept < N_TRACKS
    counts = timbrel.scan(music).counts
    assert (counts["analysed"], counts["failed"]) == (N_TRACKS - kept, 0)


def test_two_runs_at_once_both_finish(music, home):
    processes = [subprocess.Popen(command("scan", music), stdout=subprocess.DEVNULL) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert stored(home) == N_TRACKS


def test_a_full_disk_is_an_error_and_loses_nothing(music, home):
    import resource

    timbrel.scan(sorted(music.iterdir())[:5])
    limit = (home / "catalog.sqlite").stat().st_size + 200_000
    done = run("scan", music, status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "catalog.sqlite" in done.stderr
    assert "free some space" in done.stderr
    assert (kept := stored(home)) >= 5
    assert timbrel.scan(music).counts["analysed"] == N_TRACKS - kept
