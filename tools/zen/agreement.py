#!/usr/bin/env python3
"""Hold the import of random ZEN graphs to zen-engine, from PyPI.

    agreement.py target/debug/rowmatch [--graphs N] [--seed N] [--verbose]

Half of the graphs try a few random expressions, where an error fails the event and where it skips a
rule. The others have tables, switches, loops and merges. A graph may be refused and an event may
fail, but the exit status is 1 if an answer differs from ZEN's or a model does not load.
"""

import argparse
import json
import math
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import zen

Json = dict[str, Any]

# What each capital letter stands for: a number, text, a bool, a date, a list of numbers, a list of
# words, and an object. The forms before `|` have no letters in them.
FORMS = {
    "N": """a ; b ; n ; o.x ; o.y ; p.x ; 0 ; 1 ; 2 ; 3 ; 1.5 ; 0.10 ; 12 ; 1_000 | N + N ; N - N ;
        N * N ; N / N ; N % N ; (N) ; (N + N) * N ; -(N) ; a ^ 2 ; (N) ^ 3 ; (n ?? N) ;
        (B ? N : N) ; (B ? N : T) ;
        abs(N) ; floor(N) ; ceil(N) ; round(N) ; round(N, 2) ; trunc(N) ;
        trunc(N, 1) ; len(T) ; len(L) ; len(W) ; sum(L) ; avg(L) ; min(L) ; max(L) ; median(L) ;
        mode(L) ; (L)[0] ; (L)[b] ; (O).x ; (O)[k] ; number(digits) ; number(B) ; number(T) ;
        count(L, # > N) ; count(W, # == T) ; rows[0].x ; date(day) ; date(at) ; time(at) ;
        time(clock) ; duration('1h 30m') ; year(day) ; dayOfWeek(at) ; dayOfMonth(day) ;
        dayOfYear(at) ; weekOfYear(day) ; monthOfYear(date(at)) ; startOf(at, U) ; endOf(at, U) ;
        D.year() ; D.month() ; D.day() ; D.weekday() ; D.week() ; D.quarter() ; D.hour() ;
        D.second() ; D.dayOfYear() ; D.timestamp() ; D.diff(D, U) ; D.diff(day) ;
        len(keys(O)) ; sum(values({x: N, y: N}))""",
    "T": r"""s ; t ; k ; o.w ; 'a' ; "gold" ; '' ; 'A b' ; 'é' | T + T ; (t ?? T) ; (B ? T : T) ;
        upper(T) ; lower(T) ; trim(T) ; string(N) ; string(B) ; string(t) ; `${s}: ${a}` ;
        `${n}${b * 1.5}` ; string(round(N, 2)) ; (T)[0] ; (T)[1:] ; (T)[0:1] ; (W)[1] ; type(N) ;
        type(t) ; string(D) ; D.format('%Y/%m/%d %H:%M %a %B') ; dateString(at) ;
        monthString(day) ; weekdayString(at)""",
    "B": r"""f ; g ; true ; false | N > N ; N <= N ; N == N ; N != N ; T == T ; T != T ; T > T ;
        N == T ; n == null ; p != null ; B and B ; B or B ; (B) ; not (B) ; !f ; (g ?? B) ;
        N in L ; T in W ; T not in W ; T in O ; N in [1..3] ; N in (0..N) ; N not in [a..12) ;
        contains(T, T) ; contains(W, T) ; contains(L, N) ; startsWith(T, T) ; endsWith(T, T) ;
        matches(T, '^\w+$') ; matches(T, '(?i)^a.|\s|[\d-]') ; isNumeric(T) ; isNumeric(digits) ;
        bool(N) ; bool(T) ; all(L, # > N) ; some(L, # == N) ; none(W, # == T) ; one(L, # < 2) ;
        some(rows, #.y > N) ; all(rows as r, some(L, # > r.x)) ; D > D ; D == D ; D <= day ;
        D.isBefore(D) ; D.isSame(D, U) ; D.isAfter(day, U) ; D.isSameOrBefore(D, U) ;
        D.isLeapYear() ; D in [D..D] ; d(day).isValid()""",
    "D": """d(day) ; d(at) ; d('2024-02-29') ; d('2023-12-31 23:59:59') | D.add(b, U) ;
        D.sub(N, 'd') ; D.add('1M 2d') ; D.startOf(U) ; D.endOf(U) ; D.set('day', 5) ;
        D.set('hour', 3) ; max([D, D])""",
    "L": """l ; m ; [1, 2, 3] ; [] | [N, N] ; (m ?? L) ; (B ? L : L) ; map(L, # * N) ;
        filter(L, # > N) ; map(rows, #.x) ; map(rows, #.y) ; map(filter(rows, #.a > a), #.x) ;
        flatMap(L, [#, N]) ; flatten([L, L]) ; merge([L, L]) ; (L)[1:] ; (L)[:1] ; keys(L) ;
        map([0..b], # + 1) ; values({x: N, y: N})""",
    "W": r"""w ; ['a', 'gold'] | [T, T] ; split(T, ' ') ; split(digits, '.') ; keys(O) ;
        map(W, upper(#)) ; filter(W, len(#) > 1) ; extract(at, '(\d+)-(\d+)')""",
    "O": """o ; p ; rows[0] | {x: N, y: N} ; {a: N, x: a} ; (B ? O : O) ; (p ?? O) ;
        merge([O, O]) ; mergeDeep([{x: N, z: {l: L}}, {z: {l: L, w: T}}])""",
    "U": "'d' ; 'day' ; 'week' ; 'month' ; 'year' ; 'hour' ; 'm' | 'month'",
}
CELLS = {
    "N": """ ; ; 1 ; 1, 2 ; > 1 ; <= N ; != 2 ; [1..3] ; (0..2] ; > 0 and < 3 ; < 1, > 2 ; null ;
        != null ; < 2, null ; null, > 1 ; 1, 2 and > 1 ; not in [1, 2] ; in L ; $ > N ; N ; B ;
        $ * 2 > a ; (> 1) ; 'a' ; (f and g) ; > 1 && < 3 ; some(l, # > $ and # < 9)""",
    "T": """ ; ; 'a' ; 'a', "gold" ; != 'a' ; ['a', ''] ; not in ['gold'] ; T ; W ; null ; gold ;
        contains($, 'o') ; len($) > 1 ; != s and != 'a' ; !startsWith($, 'g') ; > 'a'""",
    "B": " ; true ; false ; != true ; f ; !f ; null ; true, null",
}
# The keys that nodes write, with what they write there.
KEYS = {"a": "N", "n": "N", "t": "T", "g": "B", "o.x": "N", "o.w": "T", "p.x": "N", "m": "L",
        "u.v": "N", "u.z.w": "T", "p": "O", "when": "D"}
LETTER = re.compile(r"(?<![\w%'\\])[NTBDLWOU](?![\w'])")


def choices(forms: str) -> list[str]:
    return [form.strip() for form in forms.split(";")]


class Draw(random.Random):
    def fill(self, form: str, depth: int) -> str:
        return LETTER.sub(lambda letter: self.expression(letter[0], depth), form)

    def expression(self, kind: str, depth: int) -> str:
        leaves, branches = FORMS[kind].split(" | ", 1)
        is_leaf = depth <= 0 or self.random() < 0.25
        return self.fill(self.choice(choices(leaves if is_leaf else branches)), depth - 1)

    def number(self) -> float:
        return self.choice([0, 1, 1, 2, 3, 7, 12, -1, -4, 0.5, 2.25, -0.3, 19.99, 1000])

    def word(self) -> str:
        return self.choice(["a", "gold", "", "A b", " a\t", "é😀", "true", "12", "x"])

    def maybe(self, value: Any) -> Any:
        return None if self.random() < 0.3 else value

    def event(self) -> Json:
        def day() -> str:
            days = ["01-01", "01-31", "02-28", "03-31", "06-15", "12-31"]
            return f"{self.choice([2020, 2023, 2024])}-{self.choice(days)}"

        def several(each: Any) -> list[Any]:
            return [each() for _ in range(self.randint(0, 3))]

        def row() -> Json:
            return {"x": self.number(), "y": self.maybe(self.number()), "a": self.number()}

        times = ["T10:30:00Z", " 23:59:59", "T01:00:00+05:30", "T00:00:00.5Z", "T08:00:00"]
        event = {
            "a": self.number(), "b": self.randint(0, 3), "n": self.maybe(self.number()),
            "s": self.word(), "t": self.maybe(self.word()), "k": self.choice("xyq"),
            "f": self.random() < 0.5, "g": self.maybe(self.random() < 0.5),
            "l": several(self.number), "m": self.maybe(several(self.number)),
            "w": several(self.word), "rows": several(row), "p": self.maybe({"x": self.number()}),
            "o": {"x": self.number(), "y": self.number(), "w": self.word()},
            "digits": self.choice(["1", " 2.50", "-3", "1e2", "x", "007"]),
            "day": day(), "at": day() + self.choice(times),
            "clock": self.choice(["09:30", "23:59:59", "noon"]),
        }
        return {key: it for key, it in event.items() if it is not None or self.random() < 0.5}

    def table(self, depth: int) -> Json:
        fields = [("a", "N"), ("n", "N"), ("u.v", "N"), ("a / b", "N"), ("n + 1", "N"), ("s", "T"),
                  ("t", "T"), ("p.x", "N"), ("g", "B"), ("", "B")]
        inputs, keys = self.sample(fields, 2), self.sample(list(KEYS), 2)

        def rule() -> Json:
            forms = {f"i{field}": CELLS[kind] if field else "; B" for field, kind in inputs}
            tests = {id: self.fill(self.choice(choices(it)), 1) for id, it in forms.items()}
            values = (self.choice(["", "null", *[KEYS[key]] * 5]) for key in keys)
            return tests | {key: self.fill(value, depth) for key, value in zip(keys, values)}

        return {"hitPolicy": "first", "rules": [rule() for _ in range(self.randint(1, 4))],
                "inputs": [{"id": f"i{field}", "field": field} for field, _ in inputs],
                "outputs": [{"id": key, "field": key} for key in keys]}

    def node(self) -> tuple[str, Json]:
        how: Json = {"passThrough": self.random() < 0.85}
        match self.randrange(10):
            case 0 | 1:
                conditions = [self.expression("B", 1), self.choice(["", "f", "a > 1"])]
                return "switchNode", {
                    "hitPolicy": self.choice(["first", "collect"]),
                    "statements": [{"id": str(at), "condition": it}
                                   for at, it in enumerate(conditions)]}
            case 2:
                how |= {"executionMode": "loop", "inputField": "rows", "outputPath": "rows"}
            case 3:
                how |= {"outputPath": "found", "hitPolicy": "collect"}
                return "decisionTableNode", self.table(0) | how
        if self.random() < 0.6:
            return "decisionTableNode", self.table(self.choice([0, 0, 1])) | how
        values = {key: self.expression(KEYS[key], 1) for key in self.sample(list(KEYS), 2)}
        return "expressionNode", assignments(values) | how

    def network(self) -> Json:
        nodes = [("inputNode", dict[str, Any]()), *(self.node() for _ in range(self.randint(2, 5)))]
        edges = [(source, target) for target in range(1, len(nodes))
                 for source in {target - 1 if self.random() < 0.6 else self.randrange(target),
                                self.randrange(target) if self.random() < 0.3 else target - 1}]
        if self.random() < 0.5:
            nodes.append(("outputNode", {}))
            edges += [(at, len(nodes) - 1) for at in self.sample(range(len(nodes) - 1), 2)]
        self.shuffle(edges)
        return graph(nodes, [(*edge, self.choice("01")) for edge in edges])

    def expressions(self) -> Json:
        values = {f"r{at}": self.expression(self.choice("NNNTTBBBDLWO"), self.randint(1, 3))
                  for at in range(3)}
        nodes: list[tuple[str, Json]] = [("inputNode", {})]
        if self.random() < 0.3:
            nodes.append(("expressionNode", assignments(values)))
        else:
            nodes += [("decisionTableNode", {
                "hitPolicy": "first", "inputs": [], "outputs": [{"id": "o", "field": key}],
                "rules": [{"o": value}]}) for key, value in values.items()]
        return graph(nodes, [(0, at, "") for at in range(1, len(nodes))])


def assignments(values: dict[str, str]) -> Json:
    return {"expressions": [{"id": key, "key": key, "value": it} for key, it in values.items()]}


def graph(nodes: list[tuple[str, Json]], edges: list[tuple[int, int, str]]) -> Json:
    return {
        "nodes": [{"id": str(at), "name": f"node {at}", "type": kind, "content": content}
                  for at, (kind, content) in enumerate(nodes)],
        "edges": [{"id": f"e{at}", "sourceId": str(source), "targetId": str(target),
                   "sourceHandle": handle} for at, (source, target, handle) in enumerate(edges)],
    }


def agree(ours: Any, theirs: Any) -> bool:
    """A null counts as a missing field, and as an empty object."""
    match ours, theirs:
        case (dict(), dict() | None) | (None, dict()):
            ours, theirs = ours or {}, theirs or {}
            return all(agree(ours.get(key), theirs.get(key)) for key in ours | theirs)
        case list(), list():
            return len(ours) == len(theirs) and all(map(agree, ours, theirs))
        case (bool(), _) | (_, bool()):
            return ours is theirs
        case int() | float(), int() | float():
            return math.isclose(ours, theirs, rel_tol=1e-12, abs_tol=1e-12)
    return bool(ours == theirs)


def compare(options: argparse.Namespace, number: int, folder: Path) -> Counter[str]:
    draw = Draw(f"{options.seed} {number}")
    source = json.dumps(draw.network() if number % 2 else draw.expressions())
    events = [draw.event() for _ in range(40)]
    path, lines = folder / "graph.json", folder / "events.jsonl"
    path.write_text(source)
    lines.write_text("".join(json.dumps(event) + "\n" for event in events))

    def run(*words: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([options.program, *words], capture_output=True, text=True,
                              check=False)

    def report(verdict: str, detail: str) -> None:
        if verdict.isupper() or options.verbose:
            print(f"{verdict} {number}: {detail}", flush=True)

    imported = run("import", path, "--out", folder, "--force", "--sample", lines)
    if imported.returncode:
        verdict = "refused graph" if imported.returncode == 2 else "BROKEN MODEL"
        report(verdict, imported.stderr[imported.stderr.find("error"):][:600])
        return Counter([verdict])
    answers = run("run", folder / "model.toml", lines).stdout.splitlines()
    decision, count = zen.ZenEngine().create_decision(source), Counter[str]()
    for event, answer in zip(events, map(json.loads, answers), strict=True):
        try:
            theirs = decision.evaluate(event)["result"]
        except RuntimeError:
            count["answered where ZEN fails" if isinstance(answer, list) else "both fail"] += 1
            continue
        if isinstance(answer, dict):
            verdict, detail = "failed", answer["error"][-200:]
        elif agree(answer if isinstance(theirs, list) else answer[0], theirs):
            verdict, detail = "same", ""
        else:
            verdict, detail = "WRONG", f"{json.dumps(event)} gives {theirs}, not {answer}"
        if detail and not count[verdict]:
            report(verdict, detail)
        count[verdict] += 1
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--graphs", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="also say what is refused or fails")
    parser.add_argument("--keep", type=Path, help="leave each graph and its model in this folder")
    options, count = parser.parse_args(), Counter[str]()
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(options.graphs):
            folder = (options.keep or Path(scratch)) / str(number)
            folder.mkdir(parents=True, exist_ok=True)
            count += compare(options, number, folder)
    print(", ".join(f"{verdict}: {times}" for verdict, times in count.most_common()))
    sys.exit(any(verdict.isupper() for verdict in count))


if __name__ == "__main__":
    main()
