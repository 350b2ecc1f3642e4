"""Events for a DMN file, made of the values that its rules name and those just beside them."""

import random
import re
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any
from xml.etree.ElementTree import Element

# A kind of scalar, a list of one type, or a record.
Type = str | list["Type"] | dict[str, "Type"]

TOKEN = re.compile(r"[{}<>:,?]|[^{}<>:,?]+")
TEXT = re.compile(r'"([^"\\]*)"')
NUMBER = re.compile(r"(?<![\w])-?\d+(?:\.\d+)?")
PATH = re.compile(r"[A-Za-z_]\w*(?:\.\w+)+")
TIMES = ("date", "time", "datetime", "instant", "duration")


@dataclass(frozen=True)
class Time:
    kind: str
    text: str


def parse_type(text: str) -> Type:
    """A type of `[input]`, without its question marks."""
    found: list[str] = TOKEN.findall(text)
    tokens = [it.strip() for it in reversed(found) if it.strip() not in ("", "?")]

    def parse() -> Type:
        first = tokens.pop()
        if first == "list":
            tokens.pop()
            element = parse()
            tokens.pop()
            return [element]
        if first != "{":
            return first
        fields: dict[str, Type] = {}
        while (name := tokens.pop()) != "}":
            if name != ",":
                _, fields[name] = tokens.pop(), parse()
        return fields

    return parse()


def text_of(element: Element) -> str:
    return (element.findtext(".//{*}text") or "").strip()


def literals(text: str) -> list[Any]:
    rest = TEXT.sub(" ", text).replace("..", " ")
    bools = [word == "true" for word in re.findall(r"\b(true|false)\b", rest)]
    return [*TEXT.findall(text), *map(Decimal, NUMBER.findall(rest)), *bools]


def field_of(column: Element) -> str:
    """The last name in the longest path that a column reads."""
    variable = next((v for k, v in column.attrib.items() if k.endswith("inputVariable")), "")
    text = text_of(column) or variable
    longest: str = max(PATH.findall(text), key=len, default=text)
    return (longest if "\n" in text or "(" in text else text).split(".")[-1].strip()


class Generator:
    """Each event aims at one rule of each table, and then strays from it here and there."""

    def __init__(self, roots: list[Element], seed: int, nulls: float) -> None:
        self.random, self.nulls = random.Random(seed), nulls
        texts = [it.text or "" for root in roots for it in root.iterfind(".//{*}text")]
        self.everything = [value for text in texts for value in literals(text)]
        self.tables: list[list[dict[str, list[Any]]]] = []
        self.by_field: dict[str, list[Any]] = {}
        for table in (it for root in roots for it in root.iterfind(".//{*}decisionTable")):
            fields = [field_of(column) for column in table.iterfind("{*}input")]
            entries = [rule.findall("{*}inputEntry") for rule in table.iterfind("{*}rule")]
            rules = [{f: literals(text_of(e)) for f, e in zip(fields, it)} for it in entries]
            self.tables += [rules] if rules else []
            for field, values in (item for rule in rules for item in rule.items()):
                self.by_field.setdefault(field, []).extend(values)
        for item in (it for root in roots for it in root.iterfind(".//*[{*}allowedValues]")):
            self.by_field.setdefault(item.get("name", ""), []).extend(literals(text_of(item)))
        self.aims: dict[str, list[Any]] = {}

    def event(self, fields: dict[str, Type]) -> dict[str, Any]:
        rules = [self.random.choice(table) for table in self.tables]
        self.aims = {field: values for rule in rules for field, values in rule.items() if values}
        return {name: self.value(name, ty) for name, ty in fields.items()}

    def value(self, name: str, ty: Type) -> Any:
        chance = self.random
        if chance.random() < self.nulls:
            return None
        if isinstance(ty, dict):
            return {part: self.value(part, inner) for part, inner in ty.items()}
        if isinstance(ty, list):
            return [self.value(name, ty[0]) for _ in range(chance.randrange(4))]
        if ty in TIMES:
            return self.time(ty)
        wanted = {"string": str, "bool": bool}.get(ty, Decimal)
        pools = [self.aims.get(name, []), self.by_field.get(name, []), self.everything]
        pools = [[it for it in pool if type(it) is wanted] for pool in pools]
        pool = next((it for it in pools if it and chance.random() < 0.9), [])
        if wanted is bool:
            return chance.choice(pool or [True, False])
        if wanted is str:
            is_known = name in self.by_field or chance.random() < 0.5
            return chance.choice(pool if pool and is_known else ["a", "b"])
        steps = [0, 0, 0, 1, -1] + ([] if ty in ("int", "long") else ["0.01", "-0.01"])
        number = chance.choice(pool or [Decimal(chance.randrange(10 ** chance.randrange(6)))])
        number += Decimal(str(chance.choice(steps)))
        return int(number) if ty in ("int", "long") or number == int(number) else float(number)

    def time(self, kind: str) -> Time:
        day = date(1940, 1, 1) + timedelta(days=self.random.randrange(33_000))
        clock = f"{self.random.randrange(24):02}:{self.random.randrange(60):02}:30"
        texts = {"date": str(day), "time": clock, "datetime": f"{day}T{clock}",
                 "instant": f"{day}T{clock}Z", "duration": f"PT{self.random.randrange(99)}H"}
        return Time(kind, texts[kind])
