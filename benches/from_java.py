#!/usr/bin/env python3
"""Time the Java binding with JMH, beside Rust and the rule engines of the JVM.

    from_java.py [WORKLOAD...] [--ways WAY...]

It runs after `cargo build --release` and `mvn install -DskipTests` in bindings/java, and needs cc.
All figures are nanoseconds of one thread's processor time per event, in the best pass over the
events in a JVM of their own. A peer's answers are checked first.

  Rust       `answer` of `rowmatch bench`: a call for each event that reads every field
  record     a record in, and records out
  map        a map in, and maps out
  JSON       JSON text in, and maps out
  floor      a JNI call that builds the same records, and neither reads the event nor decides
  empty      a JNI call that does nothing
  SpEL       Spring's SpEL, compiled, testing each row on records
  SpEL-maps  the same interpreted on maps, which is how Nussknacker's decision table uses it
  Drools     a DMN file, on maps
  Camunda    the same on Camunda 7
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from harness.case import BENCHES, TARGET, Setup, output
from harness.rust import bench
from peers.on_jvm import write_rating, write_table

PROJECT = BENCHES / "java"
EVENTS = 10_000
ROWS = {"offers": 16, "tariff": 100_000, "tariff-1000": 1000, "rating": 0}
OURS = ["record", "map", "JSON", "floor", "empty"]
PEERS = ["SpEL", "SpEL-maps", "Drools", "Camunda"]
TOO_SLOW = {("tariff", "Drools"), ("tariff", "Camunda"), ("tariff", "SpEL-maps")}


def write(name: str, folder: Path) -> None:
    if name == "rating":
        output(sys.executable, "-m", "workloads.decisions", name, folder, "--events", EVENTS)
        write_rating(folder)
    else:
        output(sys.executable, "generate.py", name.split("-")[0], folder, "--rows", ROWS[name],
               "--events", EVENTS)
        write_table(folder)


def build(scratch: Path) -> list[str]:
    """The command that starts JMH."""
    include = Path(shutil.which("javac") or "").resolve().parents[1] / "include"
    output("cc", "-O2", "-shared", "-fPIC", f"-I{include}", f"-I{include / sys.platform}",
           PROJECT / "floor.c", "-o", scratch / "floor.so")
    output("mvn", "--batch-mode", "--file", PROJECT, "compile", "dependency:build-classpath",
           f"-Dmdep.outputFile={scratch / 'classpath'}")
    return ["java", "-cp", f"{PROJECT / 'target/classes'}:{(scratch / 'classpath').read_text()}",
            f"-Dworkloads={scratch}", f"-Dfloor={scratch / 'floor.so'}", "-Djmh.ignoreLock=true",
            "org.openjdk.jmh.Main"]


def time(jmh: list[str], workload: str, way: str, scratch: Path) -> float:
    report, warm_up = scratch / "jmh.json", 10 if way in ("Drools", "Camunda") else 4
    # With -Xbatch, a busy machine cannot leave code uncompiled.
    output(*jmh, "-p", f"workload={workload}", "-p", f"way={way}", "-f", 1, "-foe", "true",
           "-wi", warm_up, "-w", "1s", "-i", 10, "-r", "300ms", "-bm", "avgt", "-tu", "ns",
           "-jvmArgsAppend", "-Xbatch", "-rf", "json", "-rff", report)
    [result] = json.loads(report.read_text())
    return float(min(result["secondaryMetrics"]["nanoseconds"]["rawData"][0]))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--ways", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    parser.add_argument("--build", type=Path, default=TARGET / "release",
                        help="the folder with rowmatch")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        jmh, setup = build(scratch), Setup(args.build.resolve(), scratch, 0.2, 300)
        for workload in args.workloads:
            write(workload, folder := scratch / workload)
            rust = bench(setup, folder / "model.toml", folder / "events.jsonl")["answer"]
            print(f"{workload}\n  {'Rust':10}{rust:14,.1f}", flush=True)
            record = 0.0
            for way in (it for it in args.ways if (workload, it) not in TOO_SLOW):
                taken = time(jmh, workload, way, scratch)
                if way == "record":
                    record, note = taken, f"Rust {taken - rust:+.0f} ns"
                else:
                    note = f"{taken / record:,.2f}x record" if record else ""
                print(f"  {way:10}{taken:14,.1f}  {note}", flush=True)
    print("The targets for `record`: at most Rust + 100 ns and 1.5x floor; SpEL 2x, the others 20x")


if __name__ == "__main__":
    main()
