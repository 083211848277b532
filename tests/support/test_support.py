import threading
import zipfile

import numpy as np
import pytest

from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.errors import InputError, describe
from poseviewer.support.files import atomic_output, check_output, check_size
from poseviewer.support.kernels import kernel
from poseviewer.support.parallel import parallel_map, parallel_stream
from poseviewer.support.progress import Cancelled, Progress


def test_an_error_is_one_line_that_names_the_file():
    assert str(InputError("cut\n  off", "a.mp4")) == "a.mp4: cut off"
    assert describe(FileNotFoundError(2, "No such file", "b.csv")) == "b.csv: No such file"


def test_a_part_reports_into_its_share_and_is_cancelled_with_the_whole():
    seen = []
    whole = Progress(lambda fraction, message: seen.append((fraction, message)))
    part = whole.part(0.5, 1)
    assert list(part.track("ab", 2, "letters")) == ["a", "b"]
    assert seen == [(0.5, "letters"), (0.75, "letters"), (1.0, "letters")]
    whole.cancel()
    with pytest.raises(Cancelled):
        part.update(0)


def test_nested_parallel_work_keeps_its_order():
    table = parallel_map(lambda a: parallel_map(lambda b: 10 * a + b, range(3)), range(9))
    assert table == [[10 * a + b for b in range(3)] for a in range(9)]


def test_a_stream_reads_only_a_little_ahead():
    taken = []
    stream = parallel_stream(abs, (taken.append(i) or i for i in range(1000)), ahead=4)
    assert next(stream) == 0
    stream.close()
    assert len(taken) <= 4


def test_two_threads_can_use_the_pool_at_once():
    results = []
    threads = [threading.Thread(target=lambda: results.append(sum(parallel_map(abs, range(200))))) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [19900] * 4


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("old")
    with pytest.raises(RuntimeError), atomic_output(target) as draft:
        draft.write_text("half")
        raise RuntimeError
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_an_input_is_refused_as_output_under_another_name(tmp_path):
    source = tmp_path / "labels.csv"
    source.write_text("x")
    (tmp_path / "alias.csv").hardlink_to(source)
    with pytest.raises(InputError, match="never overwritten"):
        check_output(tmp_path / "alias.csv", [None, source])
    with pytest.raises(InputError, match="does not exist"):
        check_output(tmp_path / "nowhere" / "out.csv", [])


def test_a_file_past_its_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(2**20 + 1))
    with pytest.raises(InputError, match="limit of 1 MB"):
        check_size(tmp_path / "big", 2**20)


def test_an_archive_round_trips_to_the_same_bytes(tmp_path):
    tree = {"name": "ü", "parts": [{"weights": np.arange(6.0).reshape(2, 3)}], "count": np.int64(3)}
    for name in "ab":
        save_archive(tmp_path / name, "model", 1, tree)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    with read_archive(tmp_path / "a", "model", 1) as loaded:
        assert (loaded["name"], loaded["count"]) == ("ü", 3)
        np.testing.assert_array_equal(loaded["parts"][0]["weights"], tree["parts"][0]["weights"])


@pytest.mark.parametrize(("kind", "version", "cause"), [("prior", 2, "not a prior"), ("model", 1, "newer")])
def test_an_archive_of_another_kind_or_a_later_version_is_refused(tmp_path, kind, version, cause):
    save_archive(tmp_path / "a", "model", 2, {})
    with pytest.raises(InputError, match=cause), read_archive(tmp_path / "a", kind, version):
        pass


def test_a_damaged_archive_loads_whole_or_gets_a_message(tmp_path):
    path, weights = tmp_path / "a", np.arange(50.0)
    save_archive(path, "model", 1, {"weights": weights})
    whole = path.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            try:
                with read_archive(path, "model", 1) as tree:
                    loaded = tree["weights"]
            except InputError as error:
                assert str(path) in str(error)
            else:
                np.testing.assert_array_equal(loaded, weights)


def test_pickled_arrays_are_never_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "a", "w") as archive:
        archive.writestr("header.json", '{"kind": "model", "version": 1, "content": {"$array": "0.npy"}}')
        with archive.open("0.npy", "w") as member:
            np.save(member, np.array([{}], object))
    with pytest.raises(InputError, match="damaged"), read_archive(tmp_path / "a", "model", 1):
        pass


def test_a_kernel_sees_nan_and_may_not_use_the_test_that_fast_maths_breaks():
    def is_missing(values):
        return np.isnan(values[0] - values[1])

    assert kernel(is_missing)(np.array([np.nan, 1]))
    with pytest.raises(TypeError, match="isnan"):
        kernel(lambda values: np.isfinite(values[0]))
