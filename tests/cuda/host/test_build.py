"""Finding toolkits and caching builds, with a script in the place of nvcc."""

import subprocess
import sys

import pytest
from cosinetr.cuda import build_library, cache_dir, find_toolkits, load_kernels, toolkit
from cosinetr.errors import BuildError

FAKE_NVCC = """#!{python}
import sys, time
if "--version" in sys.argv:
    sys.exit(print("Cuda compilation tools, release X, V{version}"))
with open(__file__ + ".calls", "a") as calls:
    print(sys.argv, file=calls)
with open(sys.argv[-1], "w") as library:
    print("begun", file=library, flush=True)
    time.sleep({seconds})
    if {fails}:
        sys.exit("error: it went wrong")
    print("finished", file=library)
"""


def make_nvcc(root, version="13.0.88", seconds=0, fails=False):
    nvcc = root / "bin" / "nvcc"
    nvcc.parent.mkdir(parents=True, exist_ok=True)
    script = FAKE_NVCC.format(python=sys.executable, version=version, seconds=seconds, fails=fails)
    nvcc.write_text(script)
    nvcc.chmod(0o755)
    return toolkit.Toolkit(nvcc, tuple(map(int, version.split("."))), "test")


def compilations(made):
    return len(made.nvcc.with_suffix(".calls").read_text().splitlines())


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    """No toolkit anywhere, and an empty cache."""
    monkeypatch.setenv("COSINETR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "path" / "bin"))
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.delenv("CUDA_PATH", raising=False)
    monkeypatch.setattr(toolkit, "SYSTEM_ROOT", tmp_path / "system")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), ""])


@pytest.fixture
def sources(tmp_path):
    paths = [tmp_path / "a.cu", tmp_path / "a.h"]
    for path in paths:
        path.write_text("// first")
    return paths


def test_the_order_of_toolkits(tmp_path, monkeypatch):
    make_nvcc(tmp_path / "system", "12.6.85")
    make_nvcc(tmp_path / "path", "12.9.1")
    make_nvcc(tmp_path / "site" / "nvidia" / "cu13")
    make_nvcc(tmp_path / "home", "13.2.86")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("CUDA_PATH", str(tmp_path / "home"))
    assert [each.origin for each in find_toolkits()] == ["CUDA_HOME", "pip", "PATH", "system"]
    assert [each.version[:2] for each in find_toolkits(12)] == [(12, 9), (12, 6), (13, 2), (13, 0)]


def test_a_broken_nvcc_and_the_working_directory_are_passed_over(tmp_path, monkeypatch):
    make_nvcc(tmp_path / "system").nvcc.write_text("not a program")
    make_nvcc(tmp_path / "nvidia" / "cu13")
    monkeypatch.chdir(tmp_path)
    assert find_toolkits() == []
    with pytest.raises(BuildError, match="no nvcc was found"):
        load_kernels("sm_90")


def test_every_toolkit_is_tried_and_reported(tmp_path):
    make_nvcc(tmp_path / "path", "13.0.88", fails=True)
    make_nvcc(tmp_path / "system", "12.6.85")  # its output is text, which does not load
    with pytest.raises(BuildError, match=r"(?s)13\.0\.88.*it went wrong.*delete that file"):
        load_kernels("sm_90")


def test_the_key_covers_sources_toolkit_architecture_and_flags(tmp_path, sources):
    made = make_nvcc(tmp_path / "cuda")
    first = build_library("k", sources, made, "sm_90")
    assert build_library("k", sources, made, "sm_90") == first
    assert compilations(made) == 1
    others = {
        build_library("k", sources, made, "sm_87"),
        build_library("k", sources, made, "sm_90", ["-DX"]),
        build_library("k", sources, make_nvcc(tmp_path / "cuda", "13.0.89"), "sm_90"),
    }
    sources[1].write_text("// second")
    others.add(build_library("k", sources, made, "sm_90"))
    assert len(others - {first}) == 4


def test_processes_that_start_together_compile_once(tmp_path, sources):
    made = make_nvcc(tmp_path / "path", seconds=2)
    script = (
        "import sys, pathlib, cosinetr.cuda as c;"
        f"toolkit = c.Toolkit(pathlib.Path({str(made.nvcc)!r}), (13, 0, 88), '');"
        f"sources = [pathlib.Path({str(sources[0])!r})];"
        "print(c.build_library('k', sources, toolkit, 'sm_90').read_text(), 'torch' in sys.modules)"
    )
    runs = [
        subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True)
        for _ in range(4)
    ]
    assert [run.communicate()[0].split() for run in runs] == [["begun", "finished", "False"]] * 4
    assert compilations(made) == 1


def test_a_failed_build_leaves_no_library(tmp_path, sources):
    with pytest.raises(BuildError, match="it went wrong"):
        build_library("k", sources, make_nvcc(tmp_path / "cuda", fails=True), "sm_90")
    assert [path.suffix for path in cache_dir().iterdir()] == [".lock"]


def test_a_cache_that_cannot_be_made_names_the_setting(tmp_path, sources, monkeypatch):
    monkeypatch.setenv("COSINETR_CACHE", str(sources[0] / "cache"))
    with pytest.raises(BuildError, match="COSINETR_CACHE"):
        build_library("k", sources, make_nvcc(tmp_path / "cuda"), "sm_90")


def test_a_misspelt_architecture_is_refused(tmp_path, sources):
    with pytest.raises(ValueError, match="like 'sm_87'"):
        build_library("k", sources, make_nvcc(tmp_path / "cuda"), "8.7")


def test_the_cache_is_the_users(tmp_path, monkeypatch):
    monkeypatch.delenv("COSINETR_CACHE")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", "relative")
    assert cache_dir() == tmp_path / ".cache" / "cosinetr"
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "xdg"))
    assert cache_dir() == tmp_path / "xdg" / "cosinetr"
