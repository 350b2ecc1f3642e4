"""The manual's charts: a panel of bars for each basic workload."""

from collections.abc import Iterator

from .targets import Result

# The background is transparent, and these colours can be read on white and on black.
OURS, OTHERS, TEXT = "#2f81f7", "#8b949e", "#737d88"
PEERS = {"by hand": "Index written by hand", "Polars": "Polars, row numbers",
         "DuckDB": "DuckDB, row numbers"}
# The bars of each file, with their labels.
CHARTS = {
    "speed.svg": {"batch": "rowmatch, row numbers", "Arrow": "rowmatch, whole results", **PEERS},
    "interfaces.svg": {"answer": "Rust, every field read", "JSON": "JSON in, JSON out",
                       "dict": "Python dicts", "command": "CSV file to CSV file"},
}
LABELS, PANEL, LONGEST, TOP, STEP = 170, 140, 84, 68, 24


def panel(result: Result, bars: dict[str, str], left: int) -> Iterator[str]:
    times = [result.number(figure) for figure in bars]
    slowest = max(time or 0 for time in times)
    yield f'<text x="{left}" y="{TOP - 28}" font-weight="600">{result.name}</text>'
    yield f'<text x="{left}" y="{TOP - 12}" font-size="11">{result.rows:,} rows</text>'
    for line, (figure, time) in enumerate(zip(bars, times)):
        if time is not None:
            top, width = TOP + STEP * line, max(LONGEST * time / slowest, 1)
            colour = OTHERS if figure in PEERS else OURS
            yield (f'<rect x="{left}" y="{top}" width="{width:.1f}" height="16" rx="2" '
                   f'fill="{colour}"/>')
            style = "" if figure in PEERS else f' fill="{OURS}" font-weight="600"'
            yield (f'<text x="{left + width + 5:.1f}" y="{top + 13}"{style}>'
                   f'{time:,.{time < 10:d}f}</text>')


def chart(results: list[Result], bars: dict[str, str]) -> str:
    """Each workload at the greatest size at which it has every figure."""
    shown = {it.name: it for it in results if it.group == "basic" and all(map(it.number, bars))}
    if not shown:
        raise SystemExit(f"a chart needs a basic workload with these figures: {', '.join(bars)}")
    width, height = LABELS + PANEL * len(shown), TOP + STEP * len(bars)
    title = "Nanoseconds per event on one thread. Shorter is faster; each table has its own scale."
    opening = (f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
               f'width="{width}" font-family="system-ui, sans-serif" font-size="13" fill="{TEXT}">')
    lines = [opening, f"<title>{title}</title>", f'<text y="14">{title}</text>']
    for line, name in enumerate(bars.values()):
        top = TOP + STEP * line
        lines.append(f'<text x="{LABELS - 10}" y="{top + 13}" text-anchor="end">{name}</text>')
    for at, result in enumerate(shown.values()):
        lines += panel(result, bars, LABELS + PANEL * at)
    return "\n".join([*lines, "</svg>\n"])
