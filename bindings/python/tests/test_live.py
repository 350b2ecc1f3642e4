"""Replacing a model while it is in use."""

import os
import pickle
import random
import shutil
import signal
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import polars
import pyarrow
import pytest
from rowmatch import LiveModel, Model, ModelError

CLIENT = {"age": 45, "gender": "Male", "isBigSpender": True}


def priced(price, kind="int"):
    return Model(input={"n": kind}, match={"table": [{"price": price}], "when": "#n >= 0"})


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_each_call_sees_one_version():
    models, done = [priced(0), priced(1)], threading.Event()
    live, frame = LiveModel(models[1]), polars.DataFrame({"n": range(100)})

    def match():
        while not done.is_set():
            decision, model = live.current.decide({"n": 1}), live.current
            assert decision.results == [{"price": decision.version % 2}]
            assert set(model.apply(frame)["price"]) == {model.version % 2}

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(match) for _ in range(2)]
        try:
            for version in range(2, 100):
                assert live.replace(models[version % 2]) == version
                assert live.current.decide({"n": 1}).version == version
                time.sleep(0.001)
        finally:
            done.set()
        for reader in readers:
            reader.result()
    assert pickle.loads(pickle.dumps(live.current)).version == 99


def test_a_replacement_must_suit_the_callers():
    live = LiveModel(priced(1))
    with pytest.raises(ModelError, match="the input would change"):
        live.replace(priced(2, "long"))
    with pytest.raises(ModelError, match="no longer have `price: long`"):
        live.replace(priced("two"))
    assert live.current.match({"n": 1}) == [{"price": 1}]


def test_watching(examples, tmp_path, caplog):
    table = shutil.copytree(examples / "offers", tmp_path / "offers") / "offers.csv"
    rows, live = table.read_text(), LiveModel.watch(table.with_name("model.toml"))

    def plan():
        return live.current.match(CLIENT)[0]["RecommendedPlan"]

    table.write_text(rows.replace("Premium", "Gold").rstrip())
    eventually(lambda: live.error)
    assert plan() == "Premium" and "cut short" in str(live.error) and "cut short" in caplog.text

    table.write_text(rows.replace("Premium", "Gold"))
    eventually(lambda: plan() == "Gold")
    assert (live.current.version, live.error) == (2, None)

    gone = weakref.ref(live)
    live = None
    eventually(lambda: gone() is None)


def succeeds_in_a_child(work):
    if not (child := os.fork()):
        try:
            signal.alarm(60)
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on_watching(examples, tmp_path):
    table = shutil.copytree(examples / "offers", tmp_path / "offers") / "offers.csv"

    def work():
        table.write_text(table.read_text().replace("Premium", "Gold"))
        eventually(lambda: live.current.match(CLIENT)[0]["RecommendedPlan"] == "Gold")

    with LiveModel.watch(table.with_name("model.toml")) as live:
        assert succeeds_in_a_child(work)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_a_first_batch_does_not_hang():
    events = pyarrow.table({"n": range(300)})
    priced(0).apply(events)
    for _ in range(30):
        model = priced(1)
        thread = threading.Thread(target=model.apply, args=(events,))
        thread.start()
        time.sleep(random.random() / 500)
        assert succeeds_in_a_child(lambda model=model: model.apply(events))
        thread.join()
