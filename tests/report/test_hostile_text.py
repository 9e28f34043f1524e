"""Text from a record stays text in every form of the report, whichever field holds it."""

import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from support.logs import gpu_fields

# It opens an element, leaves both kinds of quoted attribute, forges an entity, clears the terminal
# and starts a line. It is short enough that the report never cuts it.
ATTACK = "<evil>\"'evil=&lt;]]>%n\x1b[2J\nevil"
SHOWN = ATTACK.replace("\x1b", r"\u001b")
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def strings(value):
    """Every string in a JSON value, apart from keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def spoiled(value, target):
    """A copy in which ATTACK follows each key or string that equals `target`."""
    if isinstance(value, dict):
        return {spoiled(key, target): spoiled(item, target) for key, item in value.items()}
    if isinstance(value, list):
        return [spoiled(item, target) for item in value]
    return value + ATTACK if value == target else value


@pytest.fixture
def records(logs):
    """The records, by folder, of two nights that fill every section of the report."""
    fields = gpu_fields(1, 1) | {"notices": ["a notice"], "bound_by": "a stage"}
    fields |= {"dropped": [{"device": "7", "uuid": "GPU-7", "cause": "a cause"}]}
    fields["workers"][0] |= {"host": "a host", "device": "5"}
    for nights_ago in (1, 0):
        results = {"number": nights_ago, "array": [nights_ago] * 5}
        logs.add("daily", nights_ago=nights_ago, params={"p": "a"}, results=results, **fields)
    for p in ("a", "b"):
        logs.add("swept", params={"p": p, "q": "c"}, sweep=["p", "q"], results=results)
    logs.add("gone", nights_ago=1)
    logs.add("broken", "failed")
    logs.add("waiting", "skipped")
    records = {path.parent: json.loads(path.read_text()) for path in logs.folder.glob("*/run.json")}
    for folder, record in records.items():
        record["outputs"]["stored"] = {"dtype": "a dtype", "shape": [3], "digest": "a digest"}
        (folder / "run.json").write_text(json.dumps(record))
    return records


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.names, self.texts = set(), []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *dict(attributes)}
        self.texts += [value for _, value in attributes]

    def handle_data(self, data):
        self.texts.append(data)


def forms_that_show_the_attack(logs):
    terminal = logs.report("--html", "page.html", "--junit", "junit.xml").stdout
    assert not CONTROL.search(terminal) and "\nevil" not in terminal

    source = (logs.runner.folder / "page.html").read_text()
    page = Page(source)
    assert not CONTROL.search(source) and not any("evil" in name for name in page.names)

    elements = list(ElementTree.parse(logs.runner.folder / "junit.xml").iter())
    assert not any("evil" in name for each in elements for name in [each.tag, *each.attrib])
    junit = [text for each in elements for text in [each.text or "", *each.attrib.values()]]

    shown = {
        "terminal": SHOWN.replace("\n", r"\n") in terminal,
        "page": any(SHOWN in text for text in page.texts),
        "junit": any(SHOWN in text for text in junit),
        "json": json.dumps(ATTACK).strip('"') in json.dumps(logs.night()),
    }
    return {form for form, has_it in shown.items() if has_it}


@pytest.mark.slow
def test_every_string_of_a_record_stays_text(logs, records):
    shown = {}
    names = {"p", "q", "cut", "number", "array", "stored"}
    for target in names | set(strings(list(records.values()))):
        for folder, record in records.items():
            (folder / "run.json").write_text(json.dumps(spoiled(record, target)))
        shown[target] = forms_that_show_the_attack(logs)
    everywhere = {"terminal", "page", "junit", "json"}
    for target in ("daily", "p", "a", "number", "a notice", "7", "a cause", "why broken is failed"):
        assert shown[target] == everywhere, target
    for target in ("a stage", "a host", "Card", "5"):
        assert shown[target] == everywhere - {"junit"}, target
    assert shown["GPU-0"] == {"page", "json"}
    assert shown["a digest"] == {"page", "junit"}
    assert shown["a dtype"] == {"page"}


def test_a_folders_name_stays_text(logs, records):
    for folder in records:
        folder.rename(folder.with_name(folder.name + ATTACK))
    assert forms_that_show_the_attack(logs) == {"terminal", "page", "junit", "json"}
