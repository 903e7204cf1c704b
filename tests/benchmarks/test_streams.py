"""Folders and video, beside their two floors on the same cores."""

import cosinetr
import pytest
from benchmarks.inputs import jpeg, links, photo
from cosinetr.backends import load_backend
from cosinetr.io.frames import read_frames
from cosinetr.io.sources import find_items
from scenes import write_video

THREADS = 2
SOURCES = {
    "1000 JPEGs of 640x480": ((640, 480), 1000),
    "500 JPEGs of 1920x1080": ((1920, 1080), 500),
    "100 JPEGs of 6000x4000": ((6000, 4000), 100),
    "600 frames of 1080p": ((1920, 1080), 600),
    "200 frames of 4K": ((3840, 2160), 200),
}


@pytest.fixture(scope="module", params=SOURCES)
def source(request, tmp_path_factory):
    folder, (size, count) = tmp_path_factory.mktemp("source"), SOURCES[request.param]
    if "JPEG" in request.param:
        links(jpeg(folder / ".a.jpg", *size), folder, count)
    else:
        write_video(folder / "a.mp4", [photo(*size)] * count)
    return request.param, folder, count


@pytest.mark.parametrize("who", ["ours", "ours by the CLI", "decoding alone", "inference alone"])
def test_stream(benchmark, cli, source, who):
    benchmark.group, folder, count = source
    detector, backend = cosinetr.Detector(threads=THREADS), load_backend("edge", THREADS)
    image = photo(backend.info.size, backend.info.size)
    jobs = {
        "ours": lambda: detector.stream(folder),
        "ours by the CLI": lambda: cli("detect", folder, "--threads", THREADS).stdout.splitlines(),
        "decoding alone": lambda: read_frames(find_items([folder]), detector.least_side),
        "inference alone": lambda: [wait() for wait in [*map(backend.queue, [image] * count)]],
    }
    assert benchmark.pedantic(lambda: sum(1 for _ in jobs[who]()), rounds=2) == count
