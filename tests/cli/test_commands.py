import csv
import io
import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from making import command, noise, run, write


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_train_classify_and_evaluate_keep_their_contract(library, tmp_path):
    trained = run("train", library / "labels.csv", "--recipe", "mar", "--set", "order=2", "-o", tmp_path / "m.timbrel")
    assert "Learned 3 labels from 24 tracks" in trained.stdout
    write(tmp_path / "new/a.mp3")
    write(tmp_path / "new/b.wav", noise(0.1))
    classified = run("classify", "new", "--model", "m.timbrel", "--format", "jsonl", "--jobs", "1", cwd=tmp_path)
    good, short = records(classified)
    assert (good["path"], good["status"], good["label"]) == (str(Path("new/a.mp3")), "ok", "plucked")
    assert good["seconds"] == pytest.approx(4, abs=0.05)
    assert 0.5 < good["confidence"] < 1
    assert [short[key] for key in ("status", "label", "confidence", "labels")] == ["too-short", None, None, []]
    assert "2/2" in classified.stderr

    [result] = records(run("evaluate", library / "labels.csv", "--recipe", "mar", "--format", "jsonl"))
    assert (result["recipe"], result["protocol"][:7]) == ("mar", "10-fold")
    table = run("evaluate", library / "labels.csv", "--recipe", "mar").stdout
    assert all(
        text in table for text in (result["protocol"], f"{result['accuracy']:.1%} ±", "balanced", "33.3%", "tremolo")
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
def test_any_name_survives_every_format(tmp_path, model_file):
    names = [
        unicodedata.normalize("NFD", "Björk 日本.MP3"),
        os.fsdecode(b"caf\xe9.mp3"),
        "=SUM(A1).mp3",
        "a\n\x1b[2Jb.mp3",
    ]
    for name in names:
        write(tmp_path / "x.mp3").rename(tmp_path / name)
    (tmp_path / "._x.mp3").write_bytes(b"\0\5\26\7")

    def classify(form):
        return run(
            "classify", ".", "--model", model_file, "--format", form, cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}
        )

    assert {(record["path"], record["status"]) for record in records(classify("jsonl"))} == {
        (name, "ok") for name in names
    }
    paths = [row["path"] for row in csv.DictReader(io.StringIO(classify("csv").stdout))]
    assert all((tmp_path / path).exists() and not path.startswith("=") for path in paths)
    table = classify("table").stdout
    assert (len(paths), len(table.splitlines())) == (4, 5)
    assert "caf\\xe9.mp3" in table
    assert "\x1b" not in table


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("train m.csv", 2, "--output"),
        ("train m.csv -o x --recipe nope", 2, "no recipe 'nope'"),
        ("train m.csv -o x --set order", 2, "KEY=VALUE"),
        ("train m.csv -o m.csv", 2, "also the input"),
        ("train m.csv -o bad.mp3", 2, "audio file"),
        ("train empty -o m.csv", 2, "not a model"),
        ("evaluate m.csv --report x.pdf", 2, ".html"),
        ("classify ~Intro~.flac --model MODEL", 1, "1 unreadable"),
        ("train m.csv -o nowhere/x", 1, "does not exist"),
        ("train m.csv -o x", 1, "no track can be used"),
        ("evaluate m.csv --folds many", 2, "--folds"),
        ("evaluate gone.csv", 1, "gone.csv"),
        ("classify bad.mp3 --model m.csv", 1, "m.csv: not a timbrel model"),
        ("classify empty --model MODEL", 1, "empty: no audio files"),
        ("classify bad.mp3 --model MODEL", 1, "1 unreadable"),
        ("scan empty", 1, "no readable audio"),
        ("features bad.mp3 -o x.xlsx", 2, ".parquet"),
        ("explain bad.mp3", 1, "bad.mp3: unreadable"),
        ("demo .", 1, "not empty"),
    ],
)
def test_errors_have_a_cause_and_a_status_and_write_nothing(tmp_path, model_file, arguments, status, cause):
    (tmp_path / "m.csv").write_text("path,label\nbad.mp3,a\ngone.mp3,b\n")
    (tmp_path / "bad.mp3").write_text("bad")
    (tmp_path / "empty").mkdir()
    words = [model_file if word == "MODEL" else word for word in arguments.split()]
    assert cause in run(*words, status=status, cwd=tmp_path).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.mp3", "empty", "m.csv"]


def test_help_imports_no_numpy_and_classify_no_scikit_learn(library, model_file):
    def imported(*arguments):
        lines = run(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert {"typer", "numpy"} & imported("--help") == {"typer"}
    assert {"numpy", "sklearn", "matplotlib"} & imported("classify", library / "drums", "--model", model_file) == {
        "numpy"
    }


def test_a_closed_pipe_ends_quietly(library, model_file):
    process = subprocess.Popen(command("classify", library, "--model", model_file), stdout=-1, stderr=-1, text=True)
    process.stdout.close()
    with process:
        assert "Error" not in process.stderr.read()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_output_to_a_full_disk_fails(library, model_file):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command("classify", library, "--model", model_file), stdout=full, stderr=-1, text=True)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "Error: the output: No space left on device")
