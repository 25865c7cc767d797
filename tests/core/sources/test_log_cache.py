"""An opened tar is unpacked once, if its logs can be kept."""

import io
import lzma
import tarfile

import pytest

from bootmedic.core.concurrency import CancelToken
from bootmedic.core.sources.locate import locate
from bootmedic.core.sources.locating.log_sources import find_sources
from bootmedic.core.sources.logs import cache, members

LINE = b"I0102 03:04:05.000000 1 main.go:1] started\n"
POD = "must-gather/namespaces/openshift-dns/pods/dns-a"
FILES = {
    f"{POD}/dns-a.yaml": b"kind: Pod\n" * 5000,
    f"{POD}/dns/dns/logs/current.log": LINE * 100,
    f"{POD}/proxy/proxy/logs/current.log": LINE * 200,
}
LOGS = [LINE * 100, LINE * 200]


def packed(files):
    held = io.BytesIO()
    with tarfile.open(fileobj=held, mode="w") as archive:
        for name, data in files.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return held.getvalue()


def opened(path, tar):
    path.write_bytes(lzma.compress(tar))
    return locate(str(path), CancelToken())


def read(location):
    (source,), warnings = find_sources(location, None, CancelToken()), []
    logs = [stream.read() for _, stream in source.logs(warnings.append, CancelToken())]
    return logs, [each for each in warnings if not each.by_choice]


@pytest.mark.parametrize(("room", "passes"), [(20_000, 1), (10_000, 3)])
def test_logs_are_read_from_memory_only_if_all_fit(tmp_path, monkeypatch, room, passes):
    walks, walk = [], members._in_tar
    monkeypatch.setattr(members, "_in_tar", lambda *given: walks.append(1) or walk(*given))
    monkeypatch.setattr(cache, "MOST_CACHED", room)

    location = opened(tmp_path / "a.tar.xz", packed(FILES))

    assert read(location) == read(location) == (LOGS, [])
    assert len(walks) == passes


def test_damage_is_still_reported(tmp_path):
    tar = packed(FILES)
    logs, (warning,) = read(opened(tmp_path / "a.tar.xz", tar[: tar.rindex(LINE)]))
    assert (logs, "cut short" in warning.detail) == ([LINE * 100, LINE * 199], True)


def test_a_replaced_archive_is_read_afresh(tmp_path):
    location = opened(tmp_path / "a.tar.xz", packed(FILES))
    opened(tmp_path / "a.tar.xz", packed({f"{POD}/dns/dns/logs/current.log": LINE}))
    assert read(location) == ([LINE], [])
