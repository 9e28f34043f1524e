"""Prints the tables of docs/performance.md, and draws the README's chart. It reads what
`make bench` or `make budgets` saved with `ARGS='--json FILE'`."""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

Json = dict[str, Any]

WIDTH, LINE, MARGIN = 820, 20, 16
# The bars' part of the width, with room on both sides for their figures.
BARS_LEFT, BARS_RIGHT = 400, 750
# The chart has a background of its own, since a page's theme need not be the system's.
STYLE = """
svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --ahead: #0969da; --behind: #bc4c00 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #f0f6fc; --faint: #9198a1; --ahead: #4493f8; --behind: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.title { font-weight: 600 } .faint { fill: var(--faint) } .paper { fill: var(--paper) }
.ahead { fill: var(--ahead) } .behind { fill: var(--behind) } line { stroke: var(--faint) }
"""


def machine_text(data: Json) -> str:
    machine = data["machine"]
    gpu = machine["gpus"][0]["name"] if machine["gpus"] else "No GPU"
    return f"{gpu}; {machine['cpu']['name']}, {machine['cpu']['cores']} cores; {data['date']}"


def table(header: list[str], lines: list[list[str]]) -> str:
    rows = [header, ["---"] * len(header), *lines]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in rows)


def titled(row: Json, lines: list[list[str]]) -> list[list[str]]:
    return [["" if index else row["title"], *line] for index, line in enumerate(lines)]


def target_cells(target: Json) -> list[str]:
    word = {True: "met", False: "**missed**", None: ""}[target["met"]]
    return [target["text"], target["shown"], target["wanted"], word]


def is_memory(target: Json) -> bool:
    return bool(target["text"] == "peak host memory")


def targets_table(data: Json) -> str:
    """Memory is one line for all rows: the largest peak."""
    lines = []
    peaks: list[Json] = []
    for row in data["rows"].values():
        peaks += filter(is_memory, row["targets"])
        lines += titled(row, [target_cells(each) for each in row["targets"] if not is_memory(each)])
    if peaks:
        lines.append(["all of them", *target_cells(max(peaks, key=lambda peak: peak["figure"]))])
    return table(["job", "measure", "figure", "target", ""], lines)


def time_cells(entry: Json) -> list[str]:
    if entry["status"] != "ok":
        return [entry["name"], entry["status"], "", "", ""]
    last = entry["samples"][-1]
    bound = last.get("record", {}).get("bound_by")
    notes = [
        f"{entry['host_mib']:,.0f} MiB" if "host_mib" in entry else "",
        f"bound by {bound}" if bound else "",
        last.get("remark", ""),
    ]
    count = len(entry["samples"])
    spread = f"{entry['least']:.3g} to {entry['most']:.3g}" if count > 1 else ""
    seconds = f"{entry['median']['seconds']:#.3g}"
    return [entry["name"], seconds, spread, str(count), "; ".join(filter(None, notes))]


def times_table(data: Json) -> str:
    lines = []
    for row in data["rows"].values():
        lines += titled(row, [time_cells(entry) for entry in row["contestants"].values()])
    return table(["job", "who", "seconds", "range", "runs", ""], lines)


def start_text(data: Json) -> str:
    starts = [
        "{name} {version}, {seconds:.1f} s".format(**start)
        for start in data["libraries"].values()
        if start["status"] == "ok"
    ]
    return f"The peers' start-up, which their times leave out: {'; '.join(starts) or 'none ran'}."


def median_cell(entry: Json) -> str:
    """A contestant's median in seconds, or why it has none."""
    return f"{entry['median']['seconds']:#.3g}" if entry["status"] == "ok" else entry["status"]


def peers_of(row: Json) -> list[Json]:
    return [entry for entry in row["contestants"].values() if entry["role"] == "peer"]


def peers_cell(row: Json) -> str:
    return "; ".join(f"{peer['name']} {median_cell(peer)}" for peer in peers_of(row))


def counts_text(data: Json) -> str:
    def counts(role: str) -> str:
        entries = [entry for row in data["rows"].values() for entry in row["contestants"].values()]
        found = [len(e["samples"]) for e in entries if e["role"] == role and e["status"] == "ok"]
        least, most = min(found, default=0), max(found, default=0)
        return str(least) if least == most else f"{least} to {most}"

    return (
        f"Seconds, medians of {counts('gpubatch')} runs of gpubatch and {counts('peer')} of a peer."
    )


def pipeline_cells(row: Json) -> list[str]:
    ours = row["contestants"]["gpubatch"]
    memory = bound = ""
    if ours["status"] == "ok":
        memory, bound = f"{ours['host_mib']:,.0f}", ours["samples"][-1]["record"]["bound_by"] or ""
    ratios = [
        f"{bar.speed:.2f}" if bar.speed >= 1 else f"**{bar.speed:.2f}**" for bar in bars_of(row)
    ]
    return [row["title"], median_cell(ours), memory, bound, peers_cell(row), "; ".join(ratios)]


def peaks_cell(entry: Json) -> str:
    """The peak memory of the first run, which has a tenth of the size, and of the full ones."""
    if entry["status"] != "ok":
        return str(entry["status"])
    return f"{entry['first']['host_mib']:,.0f}, {entry['host_mib']:,.0f}"


def targets_section(data: Json) -> list[str]:
    return [targets_table(data), times_table(data)]


def pipelines_section(data: Json) -> list[str]:
    header = ["job", "gpubatch", "host MiB", "bound by", "peer", "peer / gpubatch"]
    return [counts_text(data), table(header, list(map(pipeline_cells, data["rows"].values())))]


def formats_section(data: Json) -> list[str]:
    times, peaks = [], []
    for row in data["rows"].values():
        file = row["title"].removeprefix("sum of ")
        ours = [row["contestants"][name] for name in ("gpubatch", "gpubatch, on the GPU")]
        times.append([file, *map(median_cell, ours), peers_cell(row)])
        peaks.append([file, *map(peaks_cell, ours)])
    devices = ["`--devices cpu`", "`--devices 0`"]
    return [
        counts_text(data),
        table(["file", *devices, "peer"], times),
        table(["peak host MiB, at a tenth of the size and in full", *devices], peaks),
    ]


def budgets_section(budgets: Json) -> list[str]:
    caption = (
        "A {file_gib:g} GiB float32 file, with both budgets at {budget_mib} MiB. The smallest job "
        "peaks at {smallest[host_mib]:.0f} MiB on the host "
        "and {smallest[gpu_mib]:.0f} MiB on the GPU."
    )
    cells = ["{host_mib:.0f}", "{gpu_mib:.0f}", "{tenth_seconds:.3f}", "{seconds:.3f}"]
    lines = [
        [name, *(cell.format(**job) for cell in cells)] for name, job in budgets["jobs"].items()
    ]
    header = ["job", "host MiB", "GPU MiB", "seconds for a tenth", "seconds"]
    return [caption.format(**budgets), table(header, lines)]


def paragraphs(data: Json) -> list[str]:
    """Each group of rows gets the tables that the manual has for it."""
    heading = f"Version {data['machine']['versions']['gpubatch']}. {machine_text(data)}."
    if "budgets" in data:
        return [heading, *budgets_section(data["budgets"])]
    parts = [heading + ("" if data["complete"] else " The run was cut short.")]
    groups: dict[str, Json] = {}
    for name, row in data["rows"].items():
        groups.setdefault(row["group"], {})[name] = row
    sections = {"pipelines": pipelines_section, "formats": formats_section}
    for group, rows in groups.items():
        parts += sections.get(group, targets_section)({**data, "rows": rows})
    return [*parts, start_text(data)]


@dataclass
class Bar:
    peer: str
    speed: float


def bars_of(row: Json) -> list[Bar]:
    """Every peer, against the run of gpubatch that it is meant to be compared with."""
    good = {name: entry for name, entry in row["contestants"].items() if entry["status"] == "ok"}
    return [
        Bar(
            name + entry["rival"].removeprefix("gpubatch"),
            entry["median"]["seconds"] / good[entry["rival"]]["median"]["seconds"],
        )
        for name, entry in good.items()
        if entry["role"] == "peer" and entry["rival"] in good
    ]


def text(x: float, y: float, words: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(words)}</text>'


def bar_shapes(bar: Bar, level: float, end: float, y: int) -> list[str]:
    """`level` is where equal speed lies."""
    style, x, anchor = ("ahead", end + 6, "start") if bar.speed >= 1 else ("behind", end - 6, "end")
    box = f'x="{min(level, end):.1f}" y="{y - 11}" width="{abs(end - level):.1f}" height="13"'
    return [
        text(2 * MARGIN, y, f"against {bar.peer}", "faint"),
        f'<rect {box} class="{style}"/>',
        f'<line x1="{level:.1f}" x2="{level:.1f}" y1="{y - 15}" y2="{y + 6}"/>',
        text(x, y, f"{bar.speed:.{2 if bar.speed < 10 else 1}f}x", style, anchor),
    ]


def chart(data: Json) -> str:
    """On a logarithmic scale, so that a loss is as long as the same win."""
    groups = {row["title"]: bars for row in data["rows"].values() if (bars := bars_of(row))}
    logs = [math.log2(bar.speed) for bars in groups.values() for bar in bars]
    low, high = min([-1.0, *logs]), max([1.0, *logs])

    def position(speed: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * (math.log2(speed) - low) / (high - low)

    heading = "Speed of gpubatch, as a whole process with checking on, against warm peers"
    y = MARGIN + 3 * LINE
    shapes = [
        text(MARGIN, y - 2.3 * LINE, heading, "title"),
        text(MARGIN, y - 1.3 * LINE, f"{machine_text(data)}; logarithmic scale", "faint"),
        text(position(1) - 8, y, "gpubatch is slower", "behind", "end"),
        text(position(1) + 8, y, "gpubatch is faster", "ahead"),
    ]
    for title, bars in groups.items():
        y += LINE + 6
        shapes.append(text(MARGIN, y, title, "title"))
        for bar in bars:
            y += LINE
            shapes += bar_shapes(bar, position(1), position(bar.speed), y)
    size = f'width="{WIDTH}" height="{y + MARGIN}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + MARGIN}">',
        f"<title>{heading}</title><style>{STYLE}</style>",
        f'<rect {size} rx="6" class="paper"/>',
    ]
    return "\n".join([*head, *shapes, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("--chart", type=Path, help="also write an SVG here")
    options = parser.parse_args()
    try:
        data = json.loads(options.measurements.read_text())
        print("\n\n".join(paragraphs(data)))
        if options.chart:
            options.chart.write_text(chart(data))
    except OSError as error:
        parser.error(str(error))
    except (ValueError, KeyError, TypeError) as error:
        parser.error(f"{options.measurements} is not the JSON of a benchmark: {error!r}")


if __name__ == "__main__":
    main()
