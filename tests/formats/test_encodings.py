"""Text in any encoding: what is read without the key `encoding`, and what needs it."""

import json

import numpy as np
import pytest
from support.runner import assert_same_bits

# Most have a single character past ASCII, which is too little for a statistical detector.
WESTERN = [
    "µs",
    "°C",
    "€",
    "é",
    "m²",
    "Größe",
    "año",
    "Å",
    "‰",
    "œuf",
    "Š",
    "a\u2013b",
    "£",
    "Ã",
    "ÿþ",
]
WORLD = [*WESTERN, "Ω", "温度", "ток", "😀", "Ã©"]
# The codec, what precedes the text, and the words that it can spell.
UNNAMED = [
    ("utf-8", "", WORLD),
    ("utf-8", "\ufeff", WORLD),
    ("utf-16-le", "", WORLD),
    ("utf-16-be", "", WORLD),
    ("utf-16-le", "\ufeff", WORLD),
    ("utf-16-be", "\ufeff", WORLD),
    ("cp1252", "", WESTERN),
]
UNNAMED_IDS = [codec + ("+mark" if mark else "") for codec, mark, _ in UNNAMED]
ROWS = 70_000  # enough for several threads, and for several blocks of a conversion


def datasets_of(runner, cases):
    for i, (content, _) in enumerate(cases):
        (runner.folder / f"t{i}.csv").write_bytes(content)
    return {f"t{i}": {"path": f"t{i}.csv", **keys} for i, (_, keys) in enumerate(cases)}


def assert_read_as(runner, cases, expected):
    """Reads (content, keys) cases in one run."""
    datasets = datasets_of(runner, cases)
    job = runner.job_for({f"y{name}": name for name in datasets}, datasets)
    runner.succeed(json.dumps(job, ensure_ascii=False))  # YAML has no escaped surrogate pairs
    for (content, _), path in zip(cases, job["outputs"].values(), strict=True):
        actual = np.load(runner.folder / path)
        assert_same_bits(actual, np.array(expected, "f8"), repr(content[:80]))


def refusal(runner, content, **keys):
    return runner.refuse({"y": "t0"}, datasets_of(runner, [(content, keys)]))


def job_with(word):
    return f'params: {{word: "{word}"}}\noperations: {{y: 1}}\noutputs: {{y: print}}\n'


def word_in(runner, job):
    (runner.folder / "job.yaml").write_bytes(job)
    return runner.succeed(runner.folder / "job.yaml")["params"]["word"]


@pytest.mark.parametrize(("codec", "mark", "words"), UNNAMED, ids=UNNAMED_IDS)
def test_unnamed_short_tables(cpu, codec, mark, words):
    cases = [(f"{mark}t,{word}\n1,2\n".encode(codec), {"columns": word}) for word in words]
    assert_read_as(cpu, cases, [2])


@pytest.mark.parametrize(("codec", "mark", "words"), UNNAMED, ids=UNNAMED_IDS)
def test_unnamed_short_jobs(cpu, codec, mark, words):
    for word in words:
        assert word_in(cpu, (mark + job_with(word)).encode(codec)) == word


def test_unnamed_table_that_is_ascii_until_its_last_rows(cpu):
    text = "a;b\n" + "0,5;1\n" * ROWS + "1\xa0234,5;1\n\u2013;1\n"
    keys = {"columns": "a", "missing": "\u2013"}
    cases = [((mark + text).encode(codec), keys) for codec, mark, _ in UNNAMED]
    assert_read_as(cpu, cases, [0.5] * ROWS + [1234.5, np.nan])


def test_unnamed_table_with_mixed_or_broken_text(cpu):
    lone_halves = "\ufeffa,note\n1234,\ud83d x \ude00\n5678,\ud83d"
    cases = [
        ("é,note\n1\xa0234,x\n".encode() + "5\xa0678,é\n".encode("cp1252"), {"columns": "é"}),
        (b"\xef\xbb\xbf\xe9,note\n1234,x\n5678,y\n", {"columns": "é"}),
        ("a,note\n1234,温度\n5678,ソ\n".encode("shift_jis"), {"columns": "a"}),
        (b"a\x81,note\n1234,\x8d\x8f\n5678,\x90\x9d\xff", {"columns": "a\ufffd"}),
        (b"\xc0\xaf\xed\xa0\xb0,note\n1234,x\n5678,y\n", {"columns": "À¯í\xa0°"}),
        (lone_halves.encode("utf-16-le", "surrogatepass"), {"columns": "a"}),
        (lone_halves.encode("utf-16-be", "surrogatepass"), {"columns": "a"}),
    ]
    assert_read_as(cpu, cases, [1234, 5678])


def test_unnamed_job_that_is_not_all_utf8_is_all_windows_1252(cpu):
    assert word_in(cpu, job_with("é").encode() + b"# \xe9\x81\n") == "Ã©"
    assert word_in(cpu, b"\xef\xbb\xbf" + job_with("é").encode("cp1252")) == "é"


def test_unnamed_large_utf16_table_needs_no_temporary_folder(cpu):
    table = ("a\n" + "1.00000000000000\n" * 2 * ROWS).encode("utf-16")
    job = cpu.job_for({"y": "sum(t0)"}, datasets_of(cpu, [(table, {})]))
    cpu.succeed(job, environment={"TMPDIR": str(cpu.folder / "gone")})
    assert np.load(cpu.folder / "out/y.npy") == 2 * ROWS


# iconv's name, Python's name, and a word. The second byte of ポ in Shift JIS is the delimiter.
NAMED = [
    ("UTF-8", "utf-8", "温度"),
    ("utf8", "utf-8-sig", "温度"),
    ("UTF-16", "utf-16", "😀"),
    ("UTF-16BE", "utf-16-be", "😀"),
    ("UTF-32", "utf-32", "😀"),
    ("latin1", "latin-1", "Ã©"),
    ("windows-1251", "cp1251", "ток"),
    ("CP1255", "cp1255", "שלום"),
    ("macintosh", "mac-roman", "Größe"),
    ("SHIFT_JIS", "shift_jis", "ポンプ"),
    ("GB18030", "gb18030", "温度😀"),
    ("ISO-2022-JP", "iso2022_jp", "温度"),
    ("IBM037", "cp037", "é"),
]


def test_named_encodings(cpu):
    cases = []
    for name, codec, word in NAMED:
        text = f"{word}|note\n" + "".join(f"{i}|{word}\n" for i in range(ROWS // 4))
        cases.append((text.encode(codec), {"encoding": name, "columns": word}))
    assert_read_as(cpu, cases, range(ROWS // 4))


def test_named_encoding_serves_every_file_of_a_glob(cpu):
    for i in range(12):
        (cpu.folder / f"{i}.csv").write_bytes(f"ток\n{i}\n".encode("koi8-r"))
    datasets = {"t": {"path": "*.csv", "encoding": "KOI8-R", "columns": "ток"}}
    assert cpu.evaluate({"y": "t"}, datasets)["y"].tolist() == list(range(12))


@pytest.mark.parametrize(
    ("name", "codec", "bad", "ending"),
    [
        ("UTF-8", "utf-8", b"\xe9,", "\n"),
        ("CP1252", "cp1252", b"\x81", "\r\n"),
        ("SHIFT_JIS", "shift_jis", b"\x83", "\r"),
        ("UTF-16LE", "utf-16-le", b"\x00\xdc", "\n"),
    ],
)
@pytest.mark.parametrize("rows", [1, 2 * ROWS])
def test_named_encoding_refuses_a_bad_byte_in_any_column(cpu, name, codec, bad, ending, rows):
    good = ("a,note\n" + "1,ok\n" * rows + "2,").replace("\n", ending).encode(codec)
    message = refusal(cpu, good + bad, encoding=name, columns="a")
    assert f"t0.csv, line {rows + 2}: byte {len(good)} (0x{bad[0]:02x}) is not {name}" in message


@pytest.mark.parametrize("name", ["klingon", ""])
def test_named_encoding_that_iconv_lacks(cpu, name):
    (cpu.folder / "t.csv").write_text("1\n")
    dataset = f'datasets:\n  t:\n    path: t.csv\n    encoding: "{name}"\n'
    result = cpu.run(dataset + "outputs: {t: print}\n")
    assert result.returncode == 2
    assert f"job.yaml:4:15: unknown encoding '{name}'" in result.stderr


def test_named_encoding_is_only_for_text(cpu):
    np.save(cpu.folder / "a.npy", [1])
    message = cpu.refuse({"y": "t"}, {"t": {"path": "a.npy", "encoding": "UTF-8"}})
    assert "'encoding' does not apply to a.npy" in message


def test_named_encoding_in_inspect(cpu):
    (cpu.folder / "t.csv").write_bytes("t,ток\n1,2\n".encode("cp1251"))
    np.save(cpu.folder / "a.npy", [3])
    listing = cpu.command("inspect", "--encoding", "CP1251", "t.csv", "a.npy").stdout
    assert 'x: {path: t.csv, columns: "ток", encoding: CP1251}' in listing
    results = cpu.succeed(listing + "outputs: {t: print, x: print, a: print}\n")["results"]
    assert results == {"t": [[1, 2]], "x": [2], "a": [3]}
    result = cpu.command("inspect", "--encoding", "klingon", "t.csv")
    assert (result.returncode, "unknown encoding 'klingon'" in result.stderr) == (2, True)
