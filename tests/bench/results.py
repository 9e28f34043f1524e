"""The measurements: judged against the targets, saved as JSON after every change, and printed."""

import json
import statistics
import time

from .model import HOST_MEMORY_MIB, Target
from .sampling import new_entry
from .workloads import GROUPS


def summarise(entry):
    """Adds the median of each measure, the range of the times and the peak memory."""
    samples = entry["samples"]
    if not samples:
        return entry
    measures = [name for name, value in samples[0].items() if isinstance(value, int | float)]
    medians = {name: statistics.median(sample[name] for sample in samples) for name in measures}
    times = [sample["seconds"] for sample in samples]
    summary = {"median": medians, "least": min(times), "most": max(times)}
    if "host_mib" in medians:
        summary["host_mib"] = max(sample["host_mib"] for sample in samples)
    return {**entry, **summary}


def judge(target, entries):
    """`met` is null while a contestant that the figure needs has no time."""
    sign, bound = ("at least", target.at_least) if target.at_least else ("at most", target.at_most)
    verdict = {"text": target.text, "wanted": f"{sign} {target.form.format(bound)}"}
    try:
        figure = target.figure(lambda name, measure="seconds": entries[name]["median"][measure])
    except KeyError:
        return {**verdict, "figure": None, "shown": "not measured", "met": None}
    met = figure >= bound if target.at_least else figure <= bound
    return {**verdict, "figure": figure, "shown": target.form.format(figure), "met": met}


def memory_targets(entries):
    """The peak of gpubatch's runs in a row, once there is one."""
    peaks = [entry["host_mib"] for entry in entries.values() if "host_mib" in entry]
    peak = Target("peak host memory", lambda _: max(peaks), "{:,.0f} MiB", at_most=HOST_MEMORY_MIB)
    return [peak] if peaks else []


class Results:
    def __init__(self, path, machine, settings):
        self.path, self.targets, self.started = path, {}, time.perf_counter()
        self.data = {
            "date": time.strftime("%Y-%m-%d"),
            "complete": False,
            "machine": machine,
            "settings": settings,
            "libraries": {},
            "rows": {},
        }

    def add_row(self, row):
        wanted = [each for each in row.workload.all_contestants() if row.takes_part(each)]
        self.targets[row.name] = row.workload.all_targets()
        self.data["rows"][row.name] = {
            "title": row.workload.title,
            "group": next(group for group, names in GROUPS.items() if row.name in names),
            "scale": row.workload.scale,
            "first_scale": row.warm.scale,
            "contestants": {each.name: new_entry(each) for each in wanted},
            "targets": [],
        }

    def entries(self, name):
        return self.data["rows"][name]["contestants"]

    def report(self, name, entry):
        """Takes a contestant's entry, or without a row's name a library's start."""
        if name is None:
            self.data["libraries"][entry["name"]] = entry
        else:
            row = self.data["rows"][name]
            entries = row["contestants"]
            entries[entry["name"]] = summarise(entry)
            targets = [*self.targets[name], *memory_targets(entries)]
            row["targets"] = [judge(target, entries) for target in targets]
        self.save()

    def elapsed(self):
        return time.perf_counter() - self.started

    def save(self):
        self.data["seconds"] = self.elapsed()
        if self.path:
            draft = self.path.with_name(self.path.name + ".tmp")
            draft.write_text(json.dumps(self.data, default=str))
            draft.replace(self.path)

    def faults(self):
        """The contestants that failed or answered wrongly."""
        return [
            f"{name}: {entry['name']}"
            for name, row in self.data["rows"].items()
            for entry in row["contestants"].values()
            if entry["status"] in ("wrong", "failed")
        ]


def record_line(sample):
    record = sample["record"]
    stages = (f"{name} {time:.2f}" for name, time in record["stages"].items() if time >= 0.005)
    checked = "{chunks_checked} of {chunks_total} chunks checked".format(**record["validation"])
    parts = [f"bound by {record['bound_by'] or '?'}", checked, ", ".join(stages)]
    return "; ".join(filter(None, parts))


def memory_text(measured):
    return f"in {measured['host_mib']:.0f} MiB" if "host_mib" in measured else ""


def entry_lines(entry, ours):
    head = f"  {entry['name']:<32}"
    if entry["status"] != "ok":
        return [f"{head}{entry['status']}: {entry.get('cause', 'the run ended before its turn')}"]
    median, last = entry["median"]["seconds"], entry["samples"][-1]
    parts = [
        f"{median:7.3f} s ({entry['least']:.3f} to {entry['most']:.3f}, n={len(entry['samples'])})",
        f"{median / ours:.2f}x" if ours else None,
        memory_text(entry),
        f"first {entry['first']['seconds']:.2f} s {memory_text(entry['first'])}".strip(),
        last.get("remark"),
    ]
    details = [f"      {record_line(last)}"] if "record" in last else []
    return [head + ", ".join(filter(None, parts)), *details]


def row_text(name, row):
    entries = list(row["contestants"].values())
    ours = entries[0].get("median", {}).get("seconds")
    lines = [f"\n{name}: {row['title']}"]
    for entry in entries:
        lines += entry_lines(entry, ours)
    for target in row["targets"]:
        word = {True: "met", False: "MISSED", None: "-"}[target["met"]]
        lines.append(f"  {word:>6}  {target['text']}: {target['shown']} ({target['wanted']})")
    return "\n".join(lines)


def show(data):
    machine, settings = data["machine"], data["settings"]
    gpu = machine["gpus"][0]["name"] if machine["gpus"] else "No GPU: gpubatch ran on the CPU"
    print(f"\n{gpu}; {machine['cpu']['name']}, {machine['cpu']['cores']} cores")
    print(
        f"Medians of n runs: {settings['repeats']}, or fewer once gpubatch or a ceiling has used "
        f"{settings['allowance']:g} s, or a peer half of that.\n"
        "gpubatch is a whole process, and peers are warm. A ratio is to the row's first line.\n"
        "`first` is the run that warms up, on a smaller size in the long rows. In it gpubatch "
        "may compile;\nthe peers have filled their caches on disk before."
    )
    for name, row in data["rows"].items():
        print(row_text(name, row))
    if data["libraries"]:
        print("\nPeers' start-up, from Python's launch to a first result")
    for name, start in data["libraries"].items():
        good = start["status"] == "ok"
        text = "{seconds:.2f} s, version {version}" if good else "{status}: {cause}"
        print(f"  {name:<10}{text.format(**start)}")
