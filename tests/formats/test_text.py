"""Delimited text: dialects, headers, notations, and what is refused."""

import io

import numpy as np
import pandas as pd
import pytest
from support.runner import assert_same_bits

NAN = np.nan
CLEAN = "time,Größe,note\n1,2.5,ok\n2,-1234.75,fine\n3,0.125,ok\n"
VALUES = [[1, 2.5], [2, -1234.75], [3, 0.125]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def dataset(runner, content, name="t", **keys):
    data = content if isinstance(content, bytes) else content.encode()
    (runner.folder / f"{name}.csv").write_bytes(data)
    return {"path": f"{name}.csv", **keys}


def read(runner, content, chunk_sizes=(None,), **keys):
    datasets = {"t": dataset(runner, content, **keys)}
    return runner.evaluate({"y": "t"}, datasets, chunk_sizes=chunk_sizes)["y"]


def refusal(runner, content, **keys):
    return runner.refuse({"y": "t"}, {"t": dataset(runner, content, **keys)})


def check_cases(runner, cases):
    """Reads (content, keys, expected) cases in one run."""
    datasets = {f"t{i}": dataset(runner, c[0], f"t{i}", **c[1]) for i, c in enumerate(cases)}
    arrays = runner.evaluate({f"y{name}": name for name in datasets}, datasets)
    for (content, keys, expected), actual in zip(cases, arrays.values(), strict=True):
        assert_same_bits(actual, np.array(expected, keys.get("dtype", "f8")), repr(content[:80]))


SAVED = [
    CLEAN,
    CLEAN.replace(",", ";"),
    CLEAN.replace(",", "\t"),
    CLEAN.replace(",", "|"),
    CLEAN.replace(",", "   "),
    CLEAN.replace(",", " , "),
    CLEAN.replace("\n", "\r\n"),
    CLEAN.replace("\n", "\r"),
    CLEAN.replace("\n", "\r\r\n"),
    CLEAN.replace("\n", ",\n"),
    CLEAN.replace("ok\n", "ok,\n").replace("fine\n", "fine,\n"),
    CLEAN.replace("\n2", "\n\n  \n## second run ##\n2"),
    CLEAN.replace("-", "\u2212"),
    CLEAN.replace("-1234.75", '"-1,234.75"'),
    CLEAN.replace("fine", '"a, ""b""\n4,5,c"'),
    CLEAN.replace("fine", '5" pipe'),
    CLEAN.replace("time,Größe", "TIME ,GRÖßE"),
    CLEAN.rstrip(),
    CLEAN + "\n,,\n,,\n\x1a",
    "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "Run 7, March\n\n" + CLEAN,
    "Report,,\n,,\n" + CLEAN,
    "# exported today\n" * 300 + CLEAN,
    "sep=;\n" + GERMAN,
    GERMAN,
    GERMAN.replace(";", "\t"),
    GERMAN.replace(";", " "),
    GERMAN.replace("1234", "1.234"),
    GERMAN.replace("1234", "1\xa0234").encode("cp1252"),
    *(CLEAN.encode(e) for e in ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]),
]


@pytest.mark.parametrize("columns", [["time", "Größe"], [0, 1]], ids=["names", "indices"])
def test_text_as_people_save_it(cpu, columns):
    check_cases(cpu, [(content, {"columns": columns}, VALUES) for content in SAVED])


def test_layouts_and_keys(cpu):
    square = [[1, 2], [3, 4]]
    check_cases(
        cpu,
        [
            ("1,2\n3,4\n", {}, square),
            ("1,2,\n3,4,\n", {}, square),
            ("  1\t 2\n  3 4  \n", {}, square),
            ("1:2\n3:4\n", {"delimiter": ":"}, square),
            ("# a b\n1 2\n3 4\n", {"columns": ["a", "b"]}, square),
            ("a  b\n----- -----\n1 2\n3 4\n", {}, square),
            ("Notes\n2 probes\n\nv\n1\n", {}, [[1]]),
            ("2theta,counts\n1,2\n3,4\n", {}, square),
            ("a,b\ns,V\n1,2\n3,4\n", {"skip_rows": 2}, square),
            ('"title\n1,2\n3,4\n', {"skip_rows": 1}, square),
            ("rate,100\na,b\n1,2\n3,4\n", {"columns": ["a", "b"]}, square),
            ("0,1\n1,2\n3,4\n", {"header": True}, square),
            ("a,b\n1,2\n3,4\nend\n", {"skip_footer": 1}, square),
            ("a,b\n1,2\n,\n3,4\n", {"empty_rows": "skip"}, square),
            ("a,b\n1,2\n3,4\n", {"columns": [-1, "a", 1]}, [[2, 1, 2], [4, 3, 4]]),
            ("a,b\n1,2\n3,4\n", {"columns": "b"}, [2, 4]),
            ("a,A\n1,2\n", {"columns": "A"}, [2]),
            ("'=a,'2024\n1,2\n", {"columns": ["2024", "=a"]}, [[2, 1]]),
            ("a,b\n", {}, np.zeros((0, 2))),
            ("0,1,2\n3,4,5\n", {}, [[0, 1, 2], [3, 4, 5]]),
            ("ann,1\nbob,2\n", {"columns": 1}, [1, 2]),
            ("who,v\nann,\nbob,2\n", {"columns": 1}, [NAN, 2]),
            ("who,v\nann,1\nTotal,1\n", {"columns": 1, "skip_footer": 0}, [1, 1]),
            ("#N/A,1\n2,NULL\n,nan\n", {}, [[NAN, 1], [2, NAN], [NAN, NAN]]),
            ("v\n?\n-999.0\n1\n", {"missing": ["?", -999]}, [[NAN], [NAN], [1]]),
            ('v\n1\n""\n2\n\n', {"columns": 0}, [1, NAN, 2]),
            ("v\n1\n\n2\n", {"columns": 0, "empty_rows": "missing"}, [1, NAN, 2]),
            ("v\n1,5\n2\n", {"columns": 0, "decimal": ","}, [1.5, 2]),
            ('a,b\n"1,5","2,25"\n', {}, [[1.5, 2.25]]),
            ("a;b\n1.234;2\n", {"decimal": ","}, [[1234, 2]]),
            ("a;b\n1.234;2\n", {"decimal": "."}, [[1.234, 2]]),
            ("a;b\n1.234;0.5\n", {}, [[1.234, 0.5]]),
            ("true,-inf,-0.0,1D2,+.5\n", {}, [[1, -np.inf, -0.0, 100, 0.5]]),
            ("v\nTRUE\nfalse\n1\n", {"dtype": "bool", "columns": 0}, [1, 0, 1]),
            ("v\n(1e-3-2j)\n3j\n4\n", {"dtype": "complex64", "columns": 0}, [1e-3 - 2j, 3j, 4]),
        ],
    )


def test_dates(cpu):
    stamps = [
        "2024-02-29",
        "2024-02-29T23:59:59Z",
        "2024-03-01 10:30",
        "2024-03-01 10:30:15.25+05:30",
        "2024-03-01T10:30:15-0800",
        "1969-12-31 23:59:58.75",
        "2024/3/1",
        "1 Mar 2024",
        "March 1, 2024 12:05 AM",
    ]
    seconds = [pd.Timestamp(stamp).timestamp() for stamp in stamps]
    day, first = 86400, {"columns": 0}
    check_cases(
        cpu,
        [
            ("t;v\n" + "".join(f"{stamp};1\n" for stamp in stamps), first, seconds),
            ("1970-01-02 00:00:01,5\n1970-01-02 00:00:02,6\n", {}, [[day + 1, 5], [day + 2, 6]]),
            ("t\n02.01.1970\n01:00:01\n", {**first, "dtype": "int64"}, [day, 3601]),
            ("t\n02/01/1970\n13/01/1970\n", first, [day, 12 * day]),
            ("t\n1/2/1970\n1/13/1970\n", first, [day, 12 * day]),
            ("t\n02/01/1970\n", {**first, "date_order": "mdy"}, [31 * day]),
        ],
    )


def test_dates_that_strptime_alone_would_refuse(cpu):
    stamps = ["3 Sept 2024", "3-JANU-2024", "0999-01-02", "2024-01-02 3:04 UTC", "2024.1.2 3:04+05"]
    plain = ["2024-09-03", "2024-01-03", "0999-01-02", "2024-01-02T03:04", "2024-01-01T22:04"]
    text = "t;v\n" + "".join(f"{stamp};1\n" for stamp in stamps)
    check_cases(cpu, [(text, {"columns": 0}, np.array(plain, "M8[s]").astype(float))])


@pytest.mark.parametrize(
    ("cause", "stamps"),
    [
        ("is not a number", ["24-03-01", "2024- 3-01", "1Mar2024", "2024-03-01 10:5", "1:02:3"]),
        ("is not a number", ["2024-03-01 10:30+24:00", "2024-03-01 10:30+05:", "13:00:00 PM"]),
        ("possible date", ["2024-13-01", "2024-04-31", "0000-01-01", "23:59:60", "24:00:00"]),
    ],
)
def test_dates_that_are_misspelt_or_impossible(cpu, cause, stamps):
    for stamp in stamps:
        assert cause in refusal(cpu, f"t;v\n{stamp};1\n", columns="t", delimiter=";"), stamp


LATE = 400  # rows, which is past the sample
REFUSED = [
    ("", {}, "line 1", "empty"),
    (b"a,b\n1,\x002\n", {}, "line 2", "zero byte"),
    (b"\x1f\x8b\x08\x00", {}, "byte 0", "gzip"),
    ("a\n1\n".encode("utf-16")[:-1], {}, "byte 8", "UTF-16"),
    ("a,b\n1,2\n3\n4,5\n", {}, "line 3, column 2", "1 cell"),
    ("a,b,c\n1,2\n3,4,5\n6,7,8\n", {}, "line 2", "2 cells"),
    ("a,b\n" + "1,2\n" * LATE + "3,4,5\n", {"columns": 0}, "line 402, column 3", "3 cells"),
    ('a,b\n1,"2\n3,4\n', {}, "line 2", "not closed"),
    ('a,b\n1,"x\n3,"y" z\n', {"columns": 0}, "line 2", "line 3"),
    ('a,b\n"x\ny",oops\nz,1\nz,2\n', {"columns": "b"}, "line 3, column 2", "'oops' is not"),
    ("a;b\n1.234;2\n", {}, "line 2, column 1", "'decimal'"),
    ("a;b\n1,234;2\n", {}, "line 2, column 1", "'decimal'"),
    ("a;b\n" + "1;2\n" * LATE + "1.234;2\n", {}, "line 402, column 1", "'decimal'"),
    ("a;b\n" + "1,5;2\n" * LATE + "1.234;2\n", {}, "line 402, column 1", "'decimal'"),
    ("a;b\n" + "1.5;2\n" * LATE + "1,5;2\n", {}, "line 402, column 1", "decimal comma"),
    ("v\n1,5\n2,5\n", {}, "line 1", "'decimal'"),
    ("1,5\n2,05\n", {}, "line 2", "'decimal'"),
    ("v\n" + "1\n" * LATE + "100 200\n", {}, "line 402", "'delimiter'"),
    ("t\n01/02/2024\n", {}, "line 2, column 1", "'date_order'"),
    ("t\n13/02/2024\n02/13/2024\n", {}, "line 3, column 1", "'date_order'"),
    ("t\n2023-02-29\n", {}, "line 2, column 1", "possible date"),
    ("0,1,2\n0.5,1.5,2.5\n", {}, "line 1", "'header'"),
    ("land,2020,2021\nx,5,9\n", {"columns": [1, 2]}, "line 1", "'header'"),
    ("t,400,500\n0,5,9\n1,6,7\n", {"columns": [1, 2]}, "line 1", "'header'"),
    ("id,400,500\ns1,0.5,0.9\n", {"columns": [1, 2]}, "line 1", "'header'"),
    ("ann,\nbob,2\n", {"columns": 1}, "line 1", "'header'"),
    ("1.2.3\n4\n", {}, "line 1, column 1", "'header: true'"),
    ("Report\n1,2,3\n4,5,6\n", {}, "line 1", "'skip_rows: 1'"),
    ("v\n?\n1\n2\n", {}, "line 2", "'missing'"),
    ("a,b\ns,V\n1,2\n", {}, "line 2", "'skip_rows'"),
    ("1,2\n\na,b,c\n1,2,3\n4,5,6\n", {}, "line 1", "'skip_rows'"),
    ("v\n1\n\n2\n", {}, "line 3", "'empty_rows'"),
    ("a,b\n1,2\n,\n3,4\n", {}, "line 3", "'empty_rows'"),
    ("who,v\nann,1\nTotal,1\n", {"columns": "v"}, "line 3", "'skip_footer'"),
    ("v\n1.5\n", {"dtype": "int32"}, "line 2, column 1", "fraction"),
    ("v\n128\n", {"dtype": "int8"}, "line 2, column 1", "range"),
    ("v\n-1\n", {"dtype": "uint64"}, "line 2, column 1", "range"),
    ("v\n18446744073709551616\n", {"dtype": "uint64"}, "line 2, column 1", "range"),
    ("v\nNA\n", {"dtype": "int64"}, "line 2, column 1", "missing value"),
    ("time,v\n1,2\n", {"columns": "tine"}, "no column 'tine'", "did you mean 'time'"),
    ("v,v\n1,2\n", {"columns": "v"}, "several columns", "indices"),
    ("1,2\n", {"columns": 2}, "no column 2", "from 0"),
    ("1,2\n", {"columns": "v"}, "no header", "indices"),
    ("1,2\n", {"skip_rows": 10**12}, "1 lines", "'skip_rows'"),
    ("1,2\n", {"delimiter": "ab"}, "'delimiter'", "'ab'"),
    ("1,2\n", {"decimal": ";"}, "'decimal'", '";"'),
]


@pytest.mark.parametrize(("content", "keys", "place", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_refusal_names_place_and_cause(cpu, content, keys, place, cause):
    message = refusal(cpu, content, **keys)
    assert place in message
    assert cause in message


def test_endless_row_is_refused(cpu):
    assert "line 402: the row passes the limit" in refusal(cpu, "v\n" + "1\n" * LATE + "1" * 2**23)


def test_floats_are_correctly_rounded(cpu):
    random = np.random.default_rng(1)
    doubles = random.integers(0, 0x7FF << 52, 6000).view(np.float64).tolist()
    texts = [form % x for x in doubles for form in ("%r", "%.18e", "-%.6g")]
    texts += [repr(x) for x in random.normal(size=6000).tolist()]
    ties = [(2**53 + 2 * int(k) + 1) << int(k % 10) for k in random.integers(0, 2**51, 300)]
    texts += [f"{tie + step}" for tie in ties for step in (-1, 0, 1)]
    texts += [f"{tie}.{'0' * 900}1" for tie in ties[:9]] + [f"{2**52 + k}.5" for k in range(9)]
    texts += ["1.7976931348623158e308", "1.7976931348623159e308", "2.2250738585072011e-308"]
    texts += ["2.4703282292062327e-324", "2.4703282292062328e-324", "1e99999999999", "-1e-999"]
    texts += ["0e999", "0." + "0" * 400 + "1e401", "9999999999999999999", "1e23"]
    actual = read(cpu, "\n".join(["v", *texts]), columns=0)
    assert_same_bits(actual, np.array([float(text) for text in texts]))


def test_float32_is_rounded_once(cpu):
    below = np.random.default_rng(2).integers(0, 0x7F7FFFFF, 2000, dtype=np.uint32)
    low, high = below.view(np.float32), (below + 1).view(np.float32)
    ties = [f"{x:.120e}" for x in (low.astype(float) + high) / 2]
    texts = [*map(str, low), *ties, *(tie.replace("e", "1e") for tie in ties)]
    # As a double this is the tie between 1 and the next float32.
    texts.append("1.00000005960464478")
    expected = [low, np.where(below % 2, high, low), high, [np.nextafter(np.float32(1), 2)]]
    actual = read(cpu, "\n".join(["v", *texts]), columns=0, dtype="float32")
    assert_same_bits(actual, np.concatenate(expected).astype(np.float32))


def test_integers_are_exact(cpu):
    cases = [("v\n9007199254740993.00\n12e3\n-0\n", "int64", [2**53 + 1, 12000, 0])]
    for dtype in [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]:
        limits = np.iinfo(dtype)
        cases.append((f"v\n{limits.min}\n{limits.max}\n", dtype, [limits.min, limits.max]))
    check_cases(cpu, [(text, {"dtype": dtype, "columns": 0}, v) for text, dtype, v in cases])


def test_frame_from_pandas(runner):
    frame = pd.DataFrame(np.random.default_rng(3).normal(size=(3000, 3)), columns=list("abc"))
    frame.loc[::7, "b"] = NAN
    frame["note"] = "one, two"
    actual = read(runner, frame.to_csv(), (None, "4KiB"), columns=["c", "a", "b"])
    assert_same_bits(actual, frame[["c", "a", "b"]].to_numpy())


def test_text_is_known_by_its_look(cpu):
    (cpu.folder / "run.dat").write_text("1 2\n3 4\n")
    assert cpu.evaluate({"y": "t"}, {"t": {"path": "run.dat"}})["y"].tolist() == [[1, 2], [3, 4]]


def test_joined_files_agree_on_their_columns(cpu):
    for name, text in {"a": "x,y\n1,2\n", "b": "X;Y\n3;4\n", "c": "y,x\n6,5\n"}.items():
        dataset(cpu, text, name)
    datasets = {"t": {"path": "[ab].csv"}, "u": {"path": "?.csv", "columns": ["x", "y"]}}
    arrays = cpu.evaluate({"two": "t", "three": "u"}, datasets)
    assert arrays["two"].tolist() == [[1, 2], [3, 4]]
    assert arrays["three"].tolist() == [[1, 2], [3, 4], [5, 6]]
    assert "c.csv has 'y', 'x'" in cpu.refuse({"y": "t"}, {"t": {"path": "?.csv"}})


def test_inspect_lists_the_columns_of_numbers(cpu):
    dataset(cpu, CLEAN)
    listing = cpu.command("inspect", "t.csv").stdout
    assert "cannot read 'note'" in listing
    assert cpu.succeed(listing + "outputs: {time: print}\n")["results"]["time"] == [1, 2, 3]


def test_own_output_reads_back(cpu):
    floats = np.array([NAN, np.inf, -np.inf, -0.0, 5e-324, 0.1])
    columns = {
        "v": floats,
        "infinity": floats.astype(np.float32),
        "high": floats > 0,
        "n": np.arange(6) + 2**62,
    }
    job = cpu.job_for({}, columns)
    outputs = {"all": {"path": "all.csv", "columns": list(columns)}, "v": "v.csv"}
    cpu.succeed({"datasets": job["datasets"], "outputs": outputs})
    table = (cpu.folder / "all.csv").read_bytes()
    assert b"'infinity" in table
    cases = [(table, {"columns": k, "dtype": v.dtype.name}, v) for k, v in columns.items()]
    check_cases(cpu, [*cases, ((cpu.folder / "v.csv").read_bytes(), {"columns": 0}, floats)])


def test_reads_that_cut_rows(cpu):
    array = np.random.default_rng(4).normal(size=(3, 5000))
    text = io.StringIO()
    np.savetxt(text, array)
    datasets = {"t": dataset(cpu, text.getvalue())}
    results = cpu.evaluate({"y": "reshape(t, [-1])[7:]"}, datasets, chunk_sizes=(None, "16KiB"))
    assert_same_bits(results["y"], array.ravel()[7:])


@pytest.mark.threads
@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n")])
def test_quoted_lines_that_look_like_rows(cpu, encoding, ending):
    notes = ['"' + f"7,😀,8{ending}" * (i % 23) + '"' for i in range(15000)]
    text = "".join(f"{i},{note},{-i}{ending}" for i, note in enumerate(notes))
    text = f"a,note,b{ending}{text}"
    datasets = {"t": dataset(cpu, text.encode(encoding), columns=["a", "b"], dtype="int64")}
    actual = cpu.evaluate({"y": "t"}, datasets, "--threads", "4", chunk_sizes=["16KiB"])["y"]
    assert_same_bits(actual, np.arange(len(notes))[:, None] * [1, -1])
    message = refusal(cpu, (text + "1,x,oops").encode(encoding), columns=["a", "b"])
    assert f"line {text.count(ending) + 1}, column 3" in message


@pytest.mark.slow
def test_memory_is_flat(cpu):
    peaks = []
    for rows in (150_000, 1_500_000):
        table = dataset(cpu, b"0.5000000000000000,1.2500000000000000\n" * rows)
        job = {"datasets": {"t": table}, "operations": {"s": "sum(t)"}, "outputs": {"s": "print"}}
        record = cpu.succeed(job, "--chunk-size", "256KiB", "--threads", "2")
        assert record["results"]["s"] == 1.75 * rows
        peaks.append(record["peak_host_bytes"])
    assert peaks[1] < peaks[0] + 4 * 2**20


def test_public_files(cpu, shared_data):
    red, wine = shared_data / "csv/winequality-red.csv", shared_data / "csv/wine.csv"
    cases = [
        (red.read_bytes(), {}, pd.read_csv(red, sep=";")),
        (wine.read_bytes(), {}, pd.read_csv(wine, header=None)),
    ]
    for path in sorted(shared_data.glob("nist/*.txt")):
        expected = np.loadtxt(path, skiprows=60)
        cases.append((path.read_bytes(), {"skip_rows": 60, "columns": 0}, expected))
    for path in sorted(shared_data.glob("umath/*.csv")):
        expected = pd.read_csv(path, comment="#")["ulperrortol"]
        cases.append((path.read_bytes(), {"columns": "ulperrortol"}, expected))
    assert len(cases) >= 2 + 9 + 9
    check_cases(cpu, cases)


@pytest.mark.parametrize("above", [1, 200_000], ids=["sampled", "indexed by threads"])
def test_a_comment_that_could_be_a_row_needs_a_key(cpu, above):
    content = "label,v\n" + "a,1\n" * above + "# of items,2\nb,3\n"
    message = refusal(cpu, content, columns="v")
    assert f"line {above + 2}: this line may be a comment or a row" in message
    assert "'comments'" in message
    assert read(cpu, content, columns="v", comments=False)[-3:].tolist() == [1, 2, 3]
    assert read(cpu, content, columns="v", comments=True)[-2:].tolist() == [1, 3]


def test_a_comment_that_cannot_be_a_row_is_skipped(cpu):
    content = "label,v\na,1\n# later, by hand\n# runs 1,2,3\nb,3\n"
    assert read(cpu, content, columns="v").tolist() == [1, 3]
