import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tfjoint import InputError
from tfjoint.serving import versions
from tfjoint.serving.versions import add_version


def writing(content):
    return lambda folder: (folder / "saved_model.pb").write_text(content)


def names(folder):
    return sorted(child.name for child in folder.iterdir())


@pytest.mark.parametrize(
    ("present", "added"),
    [
        ([], "1"),
        (["1", "2"], "3"),
        (["9", "10"], "11"),
        (["007", "3"], "8"),
        (["+4"], "5"),
        (["latest", "v9", "8.bak", ".tfjoint-abandoned", "2"], "3"),
        (["٩", "²", "1_0", "-5"], "1"),
        (["20260101120000"], "20260101120001"),
        ([str(2**63), "1"], "2"),
    ],
)
def test_the_new_version_is_the_highest_that_the_server_sees(tmp_path, present, added):
    for name in present:
        (tmp_path / name).mkdir()
    assert add_version(tmp_path, writing("new")) == tmp_path / added
    assert names(tmp_path) == sorted([*present, added])


def test_no_version_is_added_that_the_server_would_skip(tmp_path):
    (tmp_path / str(2**63 - 1)).mkdir()
    with pytest.raises(InputError, match="highest version"):
        add_version(tmp_path, writing("new"))


def test_a_version_has_no_number_until_it_is_complete(tmp_path):
    seen = []
    add_version(tmp_path, lambda folder: seen.extend(names(tmp_path)))
    assert [name[0] for name in seen] == ["."]


def test_concurrent_exports_each_get_a_version(tmp_path, monkeypatch):
    count, highest = 4, versions._highest_version
    together, state = threading.Barrier(count, timeout=30), threading.local()

    def all_choose_the_same_number_first(base):
        number = highest(base)
        if not hasattr(state, "waited"):
            state.waited = together.wait()
        return number

    monkeypatch.setattr(versions, "_highest_version", all_choose_the_same_number_first)
    with ThreadPoolExecutor(count) as pool:
        folders = list(pool.map(lambda content: add_version(tmp_path, writing(content)), "abcd"))
    assert names(tmp_path) == ["1", "2", "3", "4"]
    assert [(folder / "saved_model.pb").read_text() for folder in folders] == list("abcd")


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_the_folder_as_it_was(tmp_path, failure, raised):
    first = add_version(tmp_path, writing("old"))

    def fail_halfway(folder):
        writing("half")(folder)
        raise failure

    with pytest.raises(raised):
        add_version(tmp_path, fail_halfway)
    assert names(tmp_path) == ["1"]
    assert (first / "saved_model.pb").read_text() == "old"


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o755), (0o027, 0o750)])
def test_permissions_follow_the_umask_not_the_temporary_folder(tmp_path, umask, mode):
    before = os.umask(umask)
    try:
        folder = add_version(tmp_path / "news", writing("new"))
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (folder, folder.parent)] == [mode, mode]


def test_a_version_or_a_file_is_no_base(tmp_path):
    folder = add_version(tmp_path, writing("old"))
    with pytest.raises(InputError, match="itself a SavedModel"):
        add_version(folder, writing("new"))
    with pytest.raises(InputError, match="Cannot export to"):
        add_version(folder / "saved_model.pb", writing("new"))
