"""The HTML page, as headless Chromium shows it."""

import json
import re
import shutil

import pytest
from support.logs import HOSTILE, JOB, gpu_fields

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def browser():
    # Only these tests need it, and importing it takes a while.
    from selenium import webdriver

    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "needs chromium and chromium-driver: see make test-system"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        session.get("about:blank")
        yield session


def requests(browser):
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    sent = (event["params"] for event in events if event["method"] == "Network.requestWillBeSent")
    return [event["request"]["url"] for event in sent]


def show(browser, logs, *options, width=1200):
    """Opens the page, which must load nothing else, raise no complaint and fit the width."""
    logs.report("--html", "page.html", *options)
    address = (logs.runner.folder / "page.html").as_uri()
    metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    requests(browser)
    browser.get(address)
    assert requests(browser) == [address]
    assert browser.get_log("browser") == []
    assert texts(browser, "script, img, link, iframe, [src], [href], [onerror]") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert set(each(browser, ".card", "e.scrollWidth > e.clientWidth")) == {False}


def each(browser, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return browser.execute_script(script, selector)


def texts(browser, selector):
    return [" ".join(text.split()) for text in each(browser, selector, "e.textContent")]


def test_a_night(browser, logs):
    logs.add("daily", nights_ago=1, results={"level": 8})
    drop = {"device": "1", "uuid": "GPU-1", "cause": "it hung"}
    fields = {"dropped": [drop], "bound_by": "upload", "cost": {"amount": 2}, "seconds": 90}
    logs.add("daily", results={"level": 10}, energy_joules=7200, **fields, **gpu_fields(3, 1))
    logs.add("broken", "invalid", workers=[])
    logs.add_damaged(b"")
    show(browser, logs)
    assert texts(browser, "h1") == ["2 of 3 runs need attention"]
    sections = ["attention", "notes", "runs", "results", "devices", "nights"]
    assert each(browser, "section", "e.id") == sections
    assert texts(browser, ".cause") == ["run.json is empty", "why broken is invalid"]
    assert texts(browser, "#notes .tag") == ["idle", "dropped", "changed"]
    row = "|".join(texts(browser, ".runs tbody tr:first-child > *"))
    assert row == "ok|daily cut=3|02:00|1 min 30 s||25%|upload|changed|2.00|2.0 Wh"
    assert each(browser, ".shares i", "e.title") == ["GPU 0: 75%", "GPU 1: 25%"]
    assert texts(browser, ".values p") == ["level 10", "+25% from 8"]
    assert each(browser, "h1", "e.className") == ["bad"]
    shares = each(browser, ".meter i", "e.offsetWidth / e.parentNode.offsetWidth")
    assert shares == pytest.approx([0.75, 0.25], abs=0.01)
    assert each(browser, ".nights i[title]", "e.className") == ["good", "changed", "bad"]


def test_points_lie_where_the_axes_say(browser, cpu, logs):
    cpu.succeed(JOB)
    show(browser, logs)
    heights = each(browser, "figure circle", "e.cy.baseVal.value")
    ticks = [float(text) for text in texts(browser, "figure .rule + text")]
    rules = each(browser, "figure .rule", "e.getBBox().y")
    slope = (ticks[-1] - ticks[0]) / (rules[-1] - rules[0])
    values = [ticks[0] + slope * (height - rules[0]) for height in heights]
    assert values == pytest.approx([3, 6, 9, 12, 15], abs=0.05)


def test_a_real_sweep(browser, cpu, logs):
    job = {**JOB, "params": {"cut": 1, "sign": 1}, "operations": {"total": "sum(x) * cut * sign"}}
    job |= {"outputs": {"total": "print"}, "sweep": {"sign": [1, -1], "cut": [10, 1, 2]}}
    assert cpu.command(*cpu.run_arguments(job)).returncode == 0
    show(browser, logs, "--since", 1)
    assert texts(browser, "figure .legend span") == ["sign=-1", "sign=1"]
    assert texts(browser, "figure .colour0 circle") == ["-15", "-30", "-150"]
    first, second, third = each(browser, "figure .colour1 circle", "e.cx.baseVal.value")
    assert (third - first) / (second - first) == pytest.approx(9, rel=0.01)


def test_a_wide_sweep_is_a_heat_map(browser, logs):
    for a in range(9):
        for b in range(7):
            value = int((a, b) == (8, 2))
            logs.add(params={"a": a, "b": b}, sweep=["a", "b"], results={"y": value})
    show(browser, logs)
    assert each(browser, ".heat path:last-child", "[e.getBBox().x, e.getBBox().y]") == [[8, 2]]


def test_a_narrow_matrix_is_curves(browser, logs):
    logs.add(results={"tall": [[1, 2], [3, 4], [5, 6]], "wide": [[1, 2, 3], [4, 5, 6]]})
    show(browser, logs)
    assert texts(browser, "figure .legend span") == ["column 0", "column 1", "row 0", "row 1"]
    assert texts(browser, "figure .colour1 circle") == ["2", "4", "6", "4", "5", "6"]


def test_awkward_numbers_draw(browser, logs):
    results = {
        "gaps": [1, "nan", 2, "inf", "-inf"],
        "nothing": ["nan"] * 5,
        "flat": [7] * 5,
        "huge": [-1.7e308, 1.7e308, 0, 0, 0],
        "tiny": [5e-324, 0, 0, 0, 1e-323],
        "spike": [0] * 5000 + [9] + [0] * 4999,
    }
    logs.add(results=results)
    show(browser, logs)
    assert texts(browser, "figcaption") == list(results)
    assert texts(browser, "figure .legend")[:2] == [f"{n} missing or not finite" for n in (3, 5)]
    assert not any(re.search("nan|inf", path) for path in each(browser, "path", "e.outerHTML"))
    assert each(browser, "figure .line", "e.getBBox().height")[-1] > 100


@pytest.mark.parametrize("width", [360, 1000])
def test_names_stay_text_and_fit(browser, logs, width):
    fields = gpu_fields(1) | {"notices": [HOSTILE], "sweep": ["p", "q"]}
    fields["workers"][0] |= {"name": HOSTILE, "uuid": HOSTILE}
    for nights_ago, p in [(1, "a"), (0, "a"), (0, "b")]:
        params = {"p": p + HOSTILE, "q": HOSTILE}
        logs.add(HOSTILE, nights_ago=nights_ago, params=params, results={HOSTILE: 1}, **fields)
    logs.add("long" * 50, results={HOSTILE * 2: [1, 2, 3, 4, 5]})
    logs.add("bad", "failed", error=HOSTILE + "x" * 500)
    show(browser, logs, width=width)
    assert texts(browser, ".cause") == [HOSTILE + "x" * 500]
    assert texts(browser, "h3")[0] == texts(browser, "figcaption")[0] == HOSTILE
    assert each(browser, ".devices div[title]", "e.title")[0] == HOSTILE


def test_dark_and_light(browser, logs):
    logs.add()
    show(browser, logs)
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        styles = "['color', 'backgroundColor'].map(name => getComputedStyle(e)[name])"
        ink, paper = (int(re.findall(r"\d+", rgb)[1]) for rgb in each(browser, "body", styles)[0])
        assert (ink - paper if scheme == "dark" else paper - ink) > 150
