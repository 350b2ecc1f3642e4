"""The Rust library, as `rowmatch bench` times it, and the cost of compiling."""

import json
import re
import subprocess
import threading
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from .case import Case, Failure, Figures, NotApplicable, Setup, children_time, output

# Below this, a tenth of the rows cost too little to measure.
GROWTH_ROWS = 10_000
INDEXES = ["numeral", "interpolation", "tree", "summaries", "sieve", "prefilter"]


def bench(setup: Setup, model: Path, events: Path, *options: str) -> dict[str, float]:
    """With `--steps`, it adds what the model's tables cost an event when each runs on its own."""
    report = json.loads(output(setup.program, "bench", model, events, "--json", *options,
                               timeout=setup.timeout))
    for step in report.pop("steps", []):
        for way in "compiled", "batch":
            share = step[way] * step["lookups"] / report["events"]
            report[f"step {step['name']} {way}"] = share
            report[f"steps {way}"] = report.get(f"steps {way}", 0) + share
    return {**report.pop("ns_per_event"), **report}


def rust(case: Case, setup: Setup) -> Figures:
    is_flow = case.facts["kind"] == "flow"
    report = bench(setup, case.model, case.folder / "events.jsonl", *["--steps"] * is_flow)
    steps = {name.replace("compiled", "event"): time for name, time in report.items()
             if name.startswith("step")}
    return {"event": report["compiled"], "batch": report["batch"], "scan": report["scan"],
            "interpreter": report["interpreter"], "answer": report["answer"],
            "JSON": report["json"], "Arrow": report["frame"] or "not in Arrow",
            "load ms": report["load_ms"], "compile ms": report["compile_ms"],
            "index bytes": report["index_bytes"], "results": case.results, **steps}


def without(case: Case, setup: Setup) -> Figures:
    """For each index that the planner can do without, how many times as long events then take."""
    times = partial(bench, setup, case.model, case.folder / "events.jsonl")
    whole = times()
    figures: Figures = {}
    for index in INDEXES:
        lacking, way = times("--without", index), "batch" if index == "sieve" else "compiled"
        # A batch's sieve takes no memory. Any other index that leaves it the same was not in use.
        if lacking["index_bytes"] != whole["index_bytes"] or index == "sieve" and case.rows <= 32:
            figures[f"without {index}"] = lacking[way] / whole[way]
    return figures


def order(case: Case, setup: Setup) -> Figures:
    """With `hit = "first"`, the times of the events that match earliest, latest and not at all."""
    if not case.name.endswith("-rules"):
        raise NotApplicable("")
    model, events = case.folder / "first.toml", case.folder / "events.jsonl"
    model.write_text(case.model.read_text().replace('hit = "all"', 'hit = "first"'))
    ids = output(setup.program, "run", model, events, "--emit", "ids").splitlines()
    answers = sorted(zip(map(json.loads, ids), events.read_text().splitlines(keepends=True)))
    hits = [event for found, event in answers if found]
    misses = [event for found, event in answers if not found]
    figures: Figures = {}
    for name, chosen in ("first", hits[:200]), ("last", hits[-200:]), ("miss", misses[:200]):
        if chosen:
            (path := setup.scratch / "chosen.jsonl").write_text("".join(chosen))
            figures[name] = bench(setup, model, path)["compiled"]
    return figures


def first_answer(case: Case, program: Path, timeout: float) -> tuple[float, float]:
    """The processor milliseconds and peak megabytes of a process that answers one event."""
    before = children_time()
    command = [program, "run", case.model, "--from", "jsonl", "--emit", "ids", "--threads", "1"]
    with (subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL, bufsize=0) as process,
          (case.folder / "events.jsonl").open("rb") as events):
        assert process.stdin and process.stdout
        (timer := threading.Timer(timeout, process.kill)).start()
        process.stdin.write(events.readline())
        answer = process.stdout.readline()
        timer.cancel()
        if not answer:
            raise Failure("no answer to the first event")
        # The peak that `wait` reports would include this process, from which the child was forked.
        peak = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
        process.stdin.close()
        process.wait()
    return (children_time() - before) * 1e3, int(peak) / 1e3


@cache
def least_cost(case: Case, program: Path, timeout: float) -> tuple[float, float]:
    """The least of up to five tries."""
    case.make()
    tries = [first_answer(case, program, timeout)]
    while len(tries) < 5 and sum(ms for ms, _ in tries) < 500:
        tries.append(first_answer(case, program, timeout))
    return min(ms for ms, _ in tries), min(mb for _, mb in tries)


def compiling(case: Case, setup: Setup) -> Figures:
    """What loading and compiling cost beyond a trivial model, also with a tenth of the rows."""
    base_ms, base_mb = least_cost(Case("trades-simple", 1, 1), setup.program, setup.timeout)
    ms, mb = least_cost(case, setup.program, setup.timeout)
    figures: Figures = {"peak MB": mb}
    if case.rows >= GROWTH_ROWS:
        tenth = replace(case, rows=case.rows // 10, events=1)
        tenth_ms, tenth_mb = least_cost(tenth, setup.program, setup.timeout)
        figures |= {"added ms": ms - base_ms, "added MB": mb - base_mb,
                    "tenth ms": tenth_ms - base_ms, "tenth MB": tenth_mb - base_mb}
    return figures
