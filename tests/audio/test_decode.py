import os
import socket
import wave

import av
import mediafile
import numpy as np
import pytest
from making import CODECS, noise, tune, write
from numpy.testing import assert_allclose
from scipy.io import wavfile
from scipy.signal import correlate

from timbrel import AudioError, Decoder, decode


def likeness(first, second):
    return np.abs(correlate(first, second)).max() / np.linalg.norm(first) / np.linalg.norm(second)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [*CODECS.items(), (".m4a", "alac"), (".wav", "pcm_u8"), (".wav", "pcm_s24le"), (".wav", "pcm_f64le")],
)
def test_every_common_format_gives_the_tune_at_its_level(tmp_path, suffix, codec):
    samples = decode(write(tmp_path / f"a{suffix}", np.tile(tune(rate=48_000), (2, 1)), rate=48_000, codec=codec))
    assert len(samples) / 22_050 == pytest.approx(4, abs=0.1)
    assert likeness(samples, tune()) > 0.97
    assert samples.std() == pytest.approx(tune().std(), rel=0.1)


@pytest.mark.parametrize("rate", [8_000, 22_050, 44_100, 192_000])
def test_any_sample_rate_keeps_length_and_pitch(tmp_path, rate):
    samples = decode(write(tmp_path / "a.wav", rate=rate))
    assert len(samples) == 4 * 22_050
    assert likeness(samples, tune()) > 0.99


@pytest.mark.parametrize("signs", [(1, -1), (-1, 1), (1, -1, 1, 1, -1, -1)])
def test_channels_out_of_phase_do_not_cancel(tmp_path, signs):
    assert_allclose(np.abs(decode(write(tmp_path / "a.flac", np.outer(signs, tune())))), np.abs(tune()), atol=1e-4)


def test_a_change_of_polarity_midway_is_followed_without_a_click(tmp_path):
    sine = np.sin(2 * np.pi * 50 * np.arange(22_050 * 20) / 22_050) / 2
    samples = decode(write(tmp_path / "a.flac", [sine, np.where(np.arange(len(sine)) < 66_150, sine, -sine)]))
    assert samples[-22_050:].std() == pytest.approx(sine.std(), rel=0.01)
    assert np.abs(np.diff(samples)).max() < 0.01


def test_wide_stereo_is_simply_averaged(tmp_path):
    left, right = noise(9, 0), noise(9, 1) - 0.1 * noise(9, 0)
    assert_allclose(decode(write(tmp_path / "a.flac", [left, right])), (left + right) / 2, atol=1e-4)


def test_sound_in_the_centre_channel_alone_is_heard(tmp_path):
    assert likeness(decode(write(tmp_path / "a.flac", np.outer([0, 0, 1, 0, 0, 0], tune()))), tune()) > 0.999


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".wav", ".ogg"])
def test_a_truncated_file_is_as_long_as_what_decodes(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}", noise(20))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert len(decode(path)) / 22_050 == pytest.approx(10, abs=1.2)


@pytest.mark.parametrize("suffix", [".mp3", ".flac", ".ogg", ".m4a"])
def test_garbage_in_the_middle_is_skipped(tmp_path, suffix):
    data = bytearray(write(path := tmp_path / f"a{suffix}", noise(20)).read_bytes())
    data[len(data) // 2 : len(data) // 2 + 1_000] = np.random.default_rng(0).bytes(1_000)
    path.write_bytes(data)
    assert 17.5 < len(decode(path)) / 22_050 < 20.1


def test_the_extension_is_not_trusted(tmp_path):
    assert likeness(decode(write(tmp_path / "a.m4a").rename(tmp_path / "a.mp3")), tune()) > 0.97


@pytest.mark.parametrize(
    ("suffix", "second_rate", "options"),
    [
        (".mp3", 22_050, {"id3v2_version": "0", "write_xing": "0"}),
        (".ogg", 44_100, None),
        (".ogg", 32_000, None),
        (".opus", 48_000, None),
    ],
)
def test_joined_streams_are_decoded_to_the_end(tmp_path, suffix, second_rate, options):
    first_rate = 48_000 if suffix == ".opus" else 44_100
    first = write(tmp_path / f"1{suffix}", np.tile(tune(rate=first_rate), (2, 1)), rate=first_rate, options=options)
    ending = tune("tremolo", rate=second_rate)
    second = write(
        tmp_path / f"2{suffix}", np.tile(ending, (1 if suffix == ".mp3" else 2, 1)), rate=second_rate, options=options
    )
    first.write_bytes(first.read_bytes() + second.read_bytes())
    samples = decode(first)
    assert len(samples) / 22_050 == pytest.approx(8, abs=0.2)
    assert likeness(samples[-4 * 22_050 :], tune("tremolo")) > 0.95


def test_cover_art_and_a_latin_1_tag_do_no_harm(tmp_path):
    picture = b"\x89PNG\r\n\x1a\n" + bytes(200)
    assert likeness(decode(write(tmp_path / "a.mp3", images=[mediafile.Image(picture)])), tune()) > 0.97
    data = write(tmp_path / "a.wav").read_bytes()
    assert b"Lavf" in data
    (tmp_path / "a.wav").write_bytes(data.replace(b"Lavf", b"Bj\xf6r"))
    assert len(decode(tmp_path / "a.wav")) == len(tune())


def test_samples_that_are_not_numbers_are_dropouts(tmp_path):
    samples = tune().copy()
    samples[[10, 20, 30]] = np.nan, np.inf, 1e30
    wavfile.write(tmp_path / "a.wav", 22_050, samples)
    assert_allclose(decode(tmp_path / "a.wav"), np.where(np.abs(samples) < 1, samples, 0))


def test_many_channels_are_mixed(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((16, 2, 22_050, 0, "NONE", ""))
        file.writeframes((tune() * 32_767).astype("<i2").repeat(16).tobytes())
    assert_allclose(decode(tmp_path / "a.wav"), tune(), atol=1e-4)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"<html>Not found</html>" * 99, "not audio")])
def test_what_is_not_audio_is_named(tmp_path, content, cause):
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(AudioError, match=rf"a\.mp3: .*{cause}"):
        decode(tmp_path / "a.mp3")


def test_a_film_without_sound_has_no_audio_stream(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=1, width=16, height=16)
        file.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    with pytest.raises(AudioError, match="no audio stream"):
        decode(tmp_path / "a.mp4")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.mp3")
    with pytest.raises(AudioError, match="not a regular file"):
        decode(tmp_path / "a.mp3")


@pytest.mark.parametrize("suffix", [".mp3", ".m3u8"])
@pytest.mark.parametrize(
    "script", ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{}\n#EXT-X-ENDLIST\n"]
)
def test_a_playlist_posing_as_audio_opens_nothing_else(tmp_path, script, suffix):
    write(tmp_path / "real.mp3")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("real.mp3", f"http://127.0.0.1:{server.getsockname()[1]}/real.mp3"):
            (tmp_path / f"list{suffix}").write_text(script.format(target))
            with pytest.raises(AudioError, match="not audio"):
                decode(tmp_path / f"list{suffix}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["concat:a.wav|a.wav", "pipe:0.wav", "100%d.wav"])
def test_a_name_is_never_a_protocol_or_a_pattern(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.wav", noise(1))
    write(tmp_path / "b.wav", noise(2)).rename(name)
    decoder = Decoder(name)
    assert sum(map(len, decoder)) == 44_100
    assert decoder.seconds == 2
