"""A real cluster of seven processes on loopback gives the bits of one process."""

import concurrent.futures
import contextlib
import json
import logging
import os
import re
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from support import BINDING, FLOATS, assert_same_bits, eventually, noise, run_script

import kernlet as kl

distributed = pytest.importorskip("distributed")

import dask.array as da  # noqa: E402
from tblib import pickling_support  # noqa: E402

from kernlet import _dask_devices  # noqa: E402
from kernlet import dask as kd  # noqa: E402

SIZES = (1, 2, 3, 7)
DIM = 6
ROWS = noise((500, DIM)).round()  # Whole numbers, so that many scores tie.
QUERIES = noise((9, DIM), seed=1).round()
# Every later release must load it. Never write it again.
VERSION_1 = Path(__file__).with_name("sharded_version_1")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    cluster = distributed.LocalCluster(
        n_workers=max(SIZES),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path_factory.mktemp("dask"),
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        env={"KERNLET_DEVICE": "cpu", "KERNLET_THREADS": "2"},
    )
    with cluster, distributed.Client(cluster) as connected:
        yield connected


def some(client, count):
    client.wait_for_workers(max(SIZES))
    return sorted(client.nthreads())[:count]


def assert_same(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert_same_bits(ours, theirs)


def assert_same_index(sharded, whole):
    ids = whole.ids()
    assert (len(sharded), sharded.dim, sharded.metric, sharded.dtype) == (ids.size, DIM, whole.metric, whole.dtype)
    assert_same_bits(sharded.ids(), ids)
    assert_same_bits(sharded.get(ids[::-1]), whole.get(ids[::-1]))
    assert_same(sharded.search(QUERIES, 20), whole.search(QUERIES, 20))


@contextlib.contextmanager
def filled(client, workers, metric="dot", dtype=np.float32, **options):
    """A sharded index and a plain one with the same rows."""
    with kd.ShardedIndex(client, DIM, metric, dtype, workers=some(client, workers), **options) as sharded:
        whole = kl.Index(DIM, metric, dtype, "cpu")
        assert_same_bits(sharded.add(ROWS), whole.add(ROWS))
        yield sharded, whole


def break_once(client, worker, method, action):
    """The worker calls `action` in place of its next call of that method of an index."""

    def install():
        original = getattr(kl.Index, method)

        def broken(*arguments, **options):
            setattr(kl.Index, method, original)
            action()

        setattr(kl.Index, method, broken)

    client.run(install, workers=[worker])


def raising(error):
    def action(*arguments):
        raise error

    return action


@pytest.mark.parametrize("workers", SIZES)
def test_sums_and_dots_have_the_bits_of_one_process(client, workers):
    lazy, expected = [], []
    for dtype in FLOATS:
        x, y = (noise((2, 6000)) * 2.0 ** np.random.default_rng(1).integers(-12, 12, 6000)).astype(dtype)
        left, right = da.from_array(x, 6000 // workers - 1), da.from_array(y, 2500)
        lazy += [kd.dot(left, right), kd.sum(da.from_array(x.reshape(60, 100), (60 // workers, 70)))]
        expected += [kl.dot(x, y), kl.sum(x)]
    assert [(each.shape, each.dtype) for each in lazy] == [((), each.dtype) for each in expected]
    assert_same(client.compute(lazy, workers=some(client, workers), sync=True), expected)


@pytest.mark.parametrize(
    "x",
    [
        np.float32([]),
        np.float32([1e38, 3e38, 1e-45, -3e38, -1e38]),
        np.float32([-0.0, -0.0, -0.0]),
        np.float64([np.inf, 1, 2, 3]),
        np.float64([np.inf, 1, -np.inf, 3]),
        np.float64([1, 2, np.nan]),
        noise(600),
    ],
)
def test_special_values_and_many_chunks(x):
    lazy = da.from_array(x, 2)
    assert_same_bits(kd.sum(lazy).compute(scheduler="sync"), kl.sum(x))
    assert_same_bits(kd.dot(lazy, x[::-1]).compute(scheduler="sync"), kl.dot(x, x[::-1]))


@pytest.mark.parametrize(
    "x", [noise(9, np.int64), noise((3, 3), np.uint64), noise(9, np.int8), noise(9) > 0, noise(())]
)
def test_other_sums(x):
    assert_same_bits(kd.sum(da.from_array(x, 2)).compute(scheduler="sync"), kl.sum(x))


def test_chunks_of_unknown_sizes():
    x = noise(50)
    kept = da.from_array(x, 7)[da.from_array(x > 0, 7)]
    assert_same_bits(kd.dot(kept, kept).compute(scheduler="sync"), kl.dot(x[x > 0], x[x > 0]))
    with pytest.raises(kl.ArgumentError, match="unknown"):
        kd.dot(kept, da.ones(1, dtype=np.float32))


@pytest.mark.parametrize(
    ("y", "complaint"), [(np.ones(1), "length"), (np.ones((4, 1)), "vectors"), (noise(4), "dtype")]
)
def test_bad_dots_are_refused_at_once(y, complaint):
    with pytest.raises(kl.ArgumentError, match=complaint):
        kd.dot(da.ones(4), y)


@pytest.mark.parametrize("workers", SIZES)
@pytest.mark.parametrize(("metric", "dtype"), [("dot", "float32"), ("cosine", "float16"), ("l2", "bfloat16")])
def test_an_index_has_the_bits_of_one_process(client, workers, metric, dtype):
    with filled(client, workers, metric, dtype) as (sharded, whole):
        assert list(sharded.devices.values()) == ["cpu"] * workers
        extra = noise((40, DIM), np.float64, seed=2)
        for change in (
            lambda index: index.add(extra, range(480, 520), replace=True),
            lambda index: index.remove([*range(0, 600, 3), 0]),
            lambda index: index.add(extra[0].tolist()),
            lambda index: index.add(extra[1], 2**63 - 1),
            lambda index: index.add([]),
        ):
            assert_same_bits(change(sharded), change(whole))
        assert_same_index(sharded, whole)
        assert (1 in sharded, 3 in sharded, -1 in sharded) == (True, False, False)
        threshold = whole.search(QUERIES[0], 30)[0][-1]
        for look in (
            lambda index: index.search(QUERIES[0], 400),
            lambda index: index.search(QUERIES, 8, allow=[1, 2, 3, 4, 4]),
            lambda index: index.range_search(QUERIES, threshold),
            lambda index: index.range_search(QUERIES[0], threshold, kl.Filter(range(200))),
        ):
            assert_same(look(sharded), look(whole))


def test_a_dask_array_is_added_by_its_chunks(client):
    with filled(client, 2) as (sharded, whole):
        done = []
        ids = sharded.add(da.from_array(ROWS[:50], (20, 4)), progress=lambda *counts: done.append(counts))
        assert_same_bits(ids, whole.add(ROWS[:50]))
        assert done == [(20, 50), (40, 50), (50, 50)]
        assert_same_index(sharded, whole)
        assert sharded.nbytes > ROWS.nbytes


def test_refusals_are_those_of_an_index_and_change_nothing(client):
    bad = ROWS[:30].copy()
    bad[[17, 23, 29], 2] = np.inf
    with filled(client, 3) as (sharded, whole):
        for call in (
            lambda index: index.add(bad),
            lambda index: index.add(bad, range(30), replace=True),
            lambda index: index.add(ROWS[:30], [*range(600, 627), 7, 8, 9]),
            lambda index: index.add(ROWS[:2], [600, -1]),
            lambda index: index.add(ROWS[:2], [600]),
            lambda index: index.add(ROWS[:2], replace=True),
            lambda index: index.get([1, 2, 3, 777, 778]),
            lambda index: index.search(bad, 1),
            lambda index: index.search(ROWS[:, 1:], 1),
            lambda index: index.search(QUERIES, -1),
            lambda index: index.range_search(QUERIES, np.nan),
        ):
            with pytest.raises(kl.Error) as expected:
                call(whole)
            with pytest.raises(expected.type) as refused:
                call(sharded)
            assert str(refused.value) == str(expected.value)
        with pytest.raises(kl.ArgumentError, match="row 2 has the id 5"):
            sharded.add(da.from_array(ROWS[:3], (1, DIM)), [5, 6, 5], replace=True)
        with pytest.raises(kl.ArgumentError, match="row 17 "):
            sharded.add(da.from_array(bad, (10, DIM)))
        with pytest.raises(kl.ArgumentError, match="shape"):
            sharded.add(ROWS[:, 1:])
        assert_same_bits(sharded.add(ROWS[0]), whole.add(ROWS[0]))
        assert_same_index(sharded, whole)
    with pytest.raises(kl.ArgumentError, match="closed"):
        len(sharded)
    with pytest.raises(kl.ArgumentError, match="no worker"):
        kd.ShardedIndex(client, DIM, workers=["nobody"])


def test_a_change_that_fails_on_one_worker_or_is_interrupted_is_undone_on_all(client):
    with filled(client, 3, "l2") as (sharded, whole):
        for method, change in (
            ("add", lambda: sharded.add(ROWS[:100] + 1, range(450, 550), replace=True)),
            ("remove", lambda: sharded.remove(range(100))),
        ):
            break_once(client, some(client, 2)[1], method, raising(MemoryError("full")))
            with pytest.raises(MemoryError, match="full"):
                change()
        with pytest.raises(KeyboardInterrupt):
            sharded.add(ROWS + 1, range(500), replace=True, progress=raising(KeyboardInterrupt))
        with pytest.raises(kl.ArgumentError, match="progress"):
            sharded.add(ROWS, progress=lambda *_: len(sharded))
        assert_same_index(sharded, whole)


def test_a_search_sees_all_of_a_change_or_none(client):
    with kd.ShardedIndex(client, 1, workers=some(client, 3)) as index, concurrent.futures.ThreadPoolExecutor() as pool:
        index.add(np.zeros((30, 1)))
        changing = pool.submit(lambda: [index.add(np.full((30, 1), n), range(30), replace=True) for n in range(15)])
        while not changing.done():
            assert len(set(index.search([1], 30)[0])) == 1
        changing.result()
        assert set(index.search([1], 30)[0]) == {14}


def test_closing_or_dropping_an_index_frees_the_workers(client):
    def handles():
        return sum(client.run(kl.live_handles).values())

    index = kd.ShardedIndex(client, DIM)
    index.close()
    before = handles()
    index = kd.ShardedIndex(client, DIM)
    assert handles() > before
    del index
    assert eventually(lambda: handles() <= before)


@pytest.mark.parametrize(("savers", "loaders"), [(3, 2), (3, 3), (2, 7), (7, 1)])
def test_a_save_loads_on_any_number_of_workers(client, tmp_path, savers, loaders):
    folder = tmp_path / "é 测试"
    with filled(client, savers, "cosine", "bfloat16") as (sharded, whole):
        sharded.save(folder)
        assert sharded.remove(range(490, 500)) == whole.remove(range(490, 500))
        sharded.save(folder)
    assert len(list(folder.iterdir())) == savers + 1
    with kd.ShardedIndex.load(client, folder, workers=some(client, loaders)) as loaded:
        assert_same_bits(loaded.add(ROWS[:3]), whole.add(ROWS[:3]))
        assert_same_index(loaded, whole)


def test_a_save_that_fails_leaves_the_old_one(client, tmp_path):
    with filled(client, 3) as (sharded, whole):
        sharded.save(tmp_path)
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        sharded.remove(range(100))
        break_once(client, some(client, 3)[2], "save", raising(OSError("no space")))
        with pytest.raises(OSError, match="no space"):
            sharded.save(tmp_path)
        with pytest.raises(kl.MissingFileError):
            sharded.save(tmp_path / "absent" / "index")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with kd.ShardedIndex.load(client, tmp_path) as loaded:
        assert_same_index(loaded, whole)


def test_a_save_spares_another_programs_manifest_and_replaces_a_damaged_one(client, tmp_path):
    manifest = tmp_path / "manifest.json"
    with filled(client, 2) as (sharded, whole):
        manifest.write_text('{"name": "my app"}')
        with pytest.raises(kl.FileError, match="another program's"):
            sharded.save(tmp_path)
        assert [path.read_text() for path in tmp_path.iterdir()] == ['{"name": "my app"}']
        manifest.write_text('{"kern')
        sharded.save(tmp_path)
    with kd.ShardedIndex.load(client, tmp_path) as loaded:
        assert_same_index(loaded, whole)


def test_every_error_keeps_its_class_on_its_way_from_a_worker(client):
    kinds = [kind for kind in vars(kl).values() if isinstance(kind, type) and issubclass(kind, kl.Error)]
    pickling_support.install(*kinds)  # Dask does so for the classes that exist when it is imported.
    assert kl.MissingFileError in kinds
    for kind in kinds:
        with pytest.raises(kind, match="the cause"):
            client.submit(raising(kind("the cause", 1, "op")), pure=False).result()


def test_workers_are_named_by_a_list(client):
    with pytest.raises(kl.ArgumentError, match="list of addresses"):
        kd.ShardedIndex(client, DIM, workers=2)


@pytest.mark.parametrize("workers", [2, 3])
def test_version_1_loads(client, workers):
    with kd.ShardedIndex.load(client, VERSION_1, workers=some(client, workers)) as index:
        assert (index.dim, index.metric, index.dtype) == (2, "l2", np.float16)
        assert index.get(index.ids()).tolist() == [[n, -n] for n in range(11)]
        assert index.add([0, 0]).tolist() == [12]


def test_a_damaged_or_newer_save_is_refused(client, tmp_path):
    folder = Path(shutil.copytree(VERSION_1, tmp_path / "copy"))
    manifest = folder / "manifest.json"
    text = manifest.read_text()

    def refused(error, complaint):
        with pytest.raises(error, match=complaint):
            kd.ShardedIndex.load(client, folder, workers=some(client, 2))

    for content, complaint in (
        (text[:40], "damaged"),
        ("[]", "not the manifest"),
        (json.dumps(json.loads(text) | {"next_id": 13}), "checksum"),
        (json.dumps(json.loads(text) | {"kernlet_sharded_index": 2}), "version 2"),
    ):
        manifest.write_text(content)
        refused(kl.FileError, f"manifest.json .*{complaint}")
    manifest.write_text(text)
    first, second, _ = sorted(folder.glob("shard-*"))
    shutil.copy(first, second)
    refused(kl.FileError, f"{second.name} is not the shard")
    second.unlink()
    refused(kl.MissingFileError, second.name)
    manifest.unlink()
    refused(kl.MissingFileError, "manifest.json")


def test_no_two_workers_share_a_gpu_unless_they_ask_to():
    def chosen(*offers):
        return [choice.name for choice in _dask_devices.share_out([_dask_devices.Offer(*each) for each in offers])]

    both, turned = {"a/0": "cuda:0", "a/1": "cuda:1"}, {"a/1": "cuda:0", "a/0": "cuda:1"}
    assert chosen(*[("auto", both)] * 3, ("auto", {"b/0": "cuda:0"})) == ["cuda:0", "cuda:1", "cpu", "cuda:0"]
    assert chosen(("auto", both), ("auto", turned), ("auto", {})) == ["cuda:0", "cuda:0", "cpu"]
    assert chosen(("auto", both), ("cuda", both), ("cuda:0", both), ("cpu", {})) == ["cuda:1", "cuda", "cuda:0", "cpu"]


def test_cpu_and_gpu_workers_give_the_same_bits_together(client, gpu, tmp_path):
    first, second, third = workers = some(client, 3)
    try:
        client.run(kl.set_setting, "device", "auto", workers=[first, second])
        with filled(client, 3, "l2") as (sharded, whole):
            assert (sharded.devices[first], sharded.devices[third]) == (gpu.id, "cpu")
            assert sharded.devices[second] != gpu.id
            assert sharded.remove(range(50)) == whole.remove(range(50))
            assert_same_index(sharded, whole)
            sharded.save(tmp_path)
        with kd.ShardedIndex.load(client, tmp_path, {second: "cpu", third: gpu}, workers=[second, third]) as loaded:
            assert loaded.devices == {second: "cpu", third: gpu.id}
            assert_same_index(loaded, whole)

        client.run(kl.set_setting, "device", gpu.id, workers=[first])
        x, y = noise((2, 300_000))
        shares = zip(workers, np.split(x, 3), np.split(y, 3), strict=True)
        partials = [client.submit(kl.partial_dot, left, right, workers=[worker]) for worker, left, right in shares]
        assert_same_bits(kl.round_partial(sum(client.gather(partials)), np.float32), kl.dot(x, y))
        lazy = kd.dot(da.from_array(x, 10_000), da.from_array(y, 10_000))
        assert_same_bits(client.compute(lazy, workers=workers, sync=True), kl.dot(x, y))
    finally:
        client.run(kl.set_setting, "device", "cpu")


def test_the_manual(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (BINDING.parent.parent / "docs" / "cluster.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 2
    exec("\n".join(blocks), {"client": client})


def test_without_dask_the_error_names_the_extra():
    script = """
        sys.modules["distributed"] = None
        try:
            import kernlet.dask
        except ImportError as error:
            print(error, "dask" in sys.modules)
    """
    assert re.search(r"kernlet\[dask\].* False", run_script(script, prelude="import sys\n"))


def test_a_worker_that_is_killed_during_a_search_gives_an_error(client, tmp_path):
    victim = some(client, 3)[1]
    with filled(client, 3) as (sharded, whole):
        sharded.save(tmp_path)
        break_once(client, victim, "search", lambda: os.kill(os.getpid(), signal.SIGKILL))
        for call in (
            lambda: sharded.search(QUERIES, 5),
            lambda: sharded.search(QUERIES, 5),
            lambda: len(sharded),
            lambda: sharded.add(ROWS),
            lambda: sharded.save(tmp_path),
        ):
            with pytest.raises(kd.LostWorkerError, match=re.escape(victim)):
                call()
    with kd.ShardedIndex.load(client, tmp_path) as loaded:
        assert_same_index(loaded, whole)
