import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import timbrel
from timbrel.report.confusion import confusion_linkage

HOSTILE = {"drums": "<script>alert(1)</script>", "plucked": r"$\frac{$ 日本", "tremolo": "_a & b"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))
        svgs = [ElementTree.fromstring(base64.b64decode(link.partition("base64,")[2])) for link in self.links]
        self.drawn = {text.strip() for svg in svgs for text in svg.itertext()}

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def source(library, tmp_path_factory):
    rows = [line.split(",") for line in (library / "labels.csv").read_text().splitlines()[1:]]
    path = tmp_path_factory.mktemp("hostile") / "m.csv"
    path.write_text("path,label,artist\n" + "".join(f"{library}/{p},{HOSTILE[s]},{a}\n" for p, s, a in rows), "utf-8")
    return path


def test_the_report_is_whole_and_self_contained_and_labels_stay_text(source, library, tmp_path):
    evaluation = timbrel.evaluate(
        source, "vibrato", sweep={"n_filters": [1, 3]}, classifiers=["lm", "gc"], folds=3, mp3=[16]
    )
    timbrel.write_report(evaluation, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert len(page.links) == 6  # The sweep, MP3, coverage, the confusions, their dendrogram and the filters
    assert all(link.startswith("data:image/svg+xml") for link in page.links)
    assert not page.tags & {"script", "link"}
    assert set(HOSTILE.values()) <= set(page.texts) & page.drawn
    assert {evaluation.protocol, *(result.summary for result in evaluation.results)} <= set(page.texts)
    assert {"Modulation frequency (Hz)", "learner.n_filters"} <= page.drawn
    assert library.name not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [{}, {"classifiers": ["lm", "gc"]}])
def test_recipes_are_drawn_with_or_without_classifiers(library, tmp_path, options):
    timbrel.write_report(
        timbrel.evaluate(library / "labels.csv", ["meanvar", "fc"], folds=2, **options), tmp_path / "r.html"
    )
    page = Page(tmp_path / "r.html")
    assert {"meanvar", "fc", *map(str.upper, options.get("classifiers", ()))} <= page.drawn
    assert any("paired t-test on 2 folds" in text for text in page.texts)


def test_explanations_are_pages_or_images(source, library, tmp_path):
    model, track = (
        timbrel.explain(timbrel.train(source, recipe="vibrato").model),
        timbrel.explain(library / "drums/0-0.flac"),
    )
    for explanation, words in ((model, {"Filter 1", *HOSTILE.values()}), (track, {"mfcc5", "Order 31", "Periodogram"})):
        timbrel.write_explanation(explanation, tmp_path / "e.html")
        assert words <= Page(tmp_path / "e.html").drawn
    for explanation, suffix, magic in ((model, "png", b"\x89PNG"), (track, "pdf", b"%PDF")):
        timbrel.write_explanation(explanation, tmp_path / f"e.{suffix}")
        assert (tmp_path / f"e.{suffix}").read_bytes().startswith(magic)


def test_the_most_confused_labels_join_first():
    links = confusion_linkage(np.array([[8, 0, 2], [1, 9, 0], [4, 0, 6]]))
    assert links[0, :3].tolist() == pytest.approx([0, 2, np.exp(-3)])
