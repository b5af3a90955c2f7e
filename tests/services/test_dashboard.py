"""The dashboard in Chromium. Every test also fails on a console error or a network request."""

import itertools
import json
import shutil

import pytest
from conftest import HOSTILE, result, warptune
from playwright.sync_api import expect, sync_playwright

VIEWS = ["attention", "kernels", "history", "hotspots", "roofline", "occupancy", "tuning", "tables"]


@pytest.fixture(scope="module")
def address(records, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    (folder / "b.ini").write_text("[fast]\nkernel = sharpen\nmax_latency = 250us\n")
    warptune("report", *records, "--budgets", folder / "b.ini", "--title", HOSTILE, "--output", folder / "r.html")
    return (folder / "r.html").as_uri()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    page = browser.new_page(offline=True)
    faults = []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert faults == []


def show(page, view):
    page.click(f"#to-{view}")
    expect(page.locator(f"#to-{view}")).to_have_attribute("aria-current", "page")


def test_it_opens_on_the_one_regression(page):
    rows = page.locator("section", has_text="Needs attention").locator("tbody tr")
    expect(rows).to_have_count(1)
    for text in ("blur/n=4096/tuned", "A10", "+50.0%"):
        expect(rows).to_contain_text(text)


@pytest.mark.parametrize("width", [1280, 360])
def test_every_view_draws_within_the_window_and_keeps_names_as_text(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    for view in VIEWS:
        show(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view
        drawn = page.evaluate("Object.keys(Chart.instances).length")
        assert (drawn > 0) == (view in ("history", "roofline", "occupancy", "tuning")), view
        assert page.locator("img").count() == 0
    assert page.title() == HOSTILE
    assert page.evaluate("window.hacked") is None


def test_filters_narrow_a_view_and_the_address_restores_them(page):
    show(page, "kernels")
    titles = page.locator("#view h2")
    expect(titles).to_have_text([HOSTILE, "blur", "sharpen"])
    page.select_option("#source", "simulated")
    expect(titles).to_have_text(["sharpen"])
    expect(page.locator("#view .badge")).to_have_text(["simulated"])
    page.click("#clear")
    expect(titles).to_have_count(3)
    page.select_option("#device", "L4")
    expect(page.locator("#view .badge")).to_have_text(["imported"])
    page.reload()
    expect(titles).to_have_text(["blur"])
    page.fill("#search", "sharpen")
    expect(page.locator("#view")).to_have_text("Nothing matches these filters.")


def test_history_marks_the_step_and_the_budget(page):
    show(page, "history")
    expect(page.locator("#view .badge", has_text="%")).to_have_text(["+50.0% at c6"])
    budgets = page.evaluate(
        "Object.values(Chart.instances).flatMap(c => c.data.datasets).filter(d => d.label == 'budget').map(d => d.data[0])"
    )
    assert budgets == [0.25] * 3


def test_the_keyboard_reaches_views_search_and_theme(page):
    page.keyboard.press("7")
    expect(page.locator("#view")).to_contain_text("64configs tried")
    light = page.evaluate("getComputedStyle(document.body).backgroundColor")
    page.keyboard.press("t")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
    page.keyboard.press("/")
    expect(page.locator("#search")).to_be_focused()


@pytest.mark.parametrize("width", [1280, 360])
def test_a_table_shows_its_quality_and_paints_each_config_where_it_serves(browser, many_sizes, tmp_path, width):
    warptune("report", many_sizes, "--output", tmp_path / "r.html")
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto((tmp_path / "r.html").as_uri() + "#view=tables")
    expect(page.locator(".tiles")).to_contain_text("of the best speed at untuned sizes")
    expect(page.locator("section", has_text="Its configs").locator("tbody tr")).to_have_count(3)
    served = page.evaluate(
        "[1, 16, 128].map((m) => data.tables[0].members[ruleOf(data.tables[0].rule)([m, 192, 64])].config)"
    )
    assert served == ["tile=1", "tile=4", "tile=16"]
    shades = """() => {
      const { ctx, scales: { x, y }, currentDevicePixelRatio: ratio } = Object.values(Chart.instances)[0];
      return [1.1, 20, 140].map((m) => String(ctx.getImageData(ratio * x.getPixelForValue(m), ratio * y.getPixelForValue(140), 1, 1).data));
    }"""
    assert len(set(page.evaluate(shades))) == 3
    page.select_option("#up", "k")
    expect(page.locator("label", has_text="With n at")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert faults == []


def test_a_table_shows_where_the_heuristic_stays(browser, tmp_path):
    """The table departs from n=101 to 2,000, and at the tuned size 10."""
    rule = [{"left": [[0, 1]], "limit": 100}, 0, 1]
    departure = {"least": [5], "most": [2000], "rule": rule, "exceptions": [[10]], "share": 0.4, "speedup_there": 1.5}
    record = {
        "warptune": 2, "type": "table", "kernel": "copy", "device": {"name": "L4"}, "problem": {}, "source": "measured",
        "sizes": ["n"], "configs": [{"config": {"block": 256}, "time_ms": 1, "typical": [1000]}], "rule": [0],
        "tuned": [[[n], 0, 1, 1, 0.9] for n in (10, 50, 1000)], "departure": departure,
    }  # fmt: skip
    (tmp_path / "r.jsonl").write_text(json.dumps(record) + "\n" + json.dumps(result("copy", "L4", 1, 1.0)) + "\n")
    warptune("report", tmp_path / "r.jsonl", "--output", tmp_path / "r.html")
    page = browser.new_page(offline=True)
    faults = []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto((tmp_path / "r.html").as_uri() + "#view=tables")
    expect(page.locator("section", has_text="Beside the heuristic")).to_contain_text("is 1.50x as fast there")
    rows = page.locator("section", has_text="Shares of the best speed").locator("tbody tr")
    for size, config in ((10, "block=256"), (50, "the heuristic"), (1000, "block=256")):
        expect(rows.filter(has=page.get_by_text(f"n={size}", exact=True))).to_contain_text(config)
    is_grey = """(n) => {
      const { ctx, scales: { x, y }, currentDevicePixelRatio: ratio } = Object.values(Chart.instances)[0];
      const [red, green, blue] = ctx.getImageData(ratio * x.getPixelForValue(n), ratio * y.getPixelForValue(0.7), 1, 1).data;
      return Math.max(red, green, blue) - Math.min(red, green, blue) < 30;
    }"""
    assert [page.evaluate(is_grey, n) for n in (25, 450)] == [True, False]
    assert faults == []


@pytest.fixture
def small_report(browser, tmp_path):
    """Eleven commits of one kernel, a kernel with one point, and one that has only a baseline."""

    def record(kernel, day, **more):
        at = f"2026-01-{day:02}T00:00:00.000000Z"
        where = {"kernel": kernel, "problem": {"n": 64}, "device": {"name": "L4"}, "source": "measured", "at": at}
        result = {"subject": "tuned", "status": "ok", "time_ms": 0.004, "work": {"bytes": 1e3, "flops": 1e3 * day}}
        return json.dumps({"warptune": 1, "type": "benchmark", "commit": f"{day:07}", **where, **result, **more}) + "\n"

    lines = [record("long", day, baseline="the default config", speedup=2) for day in range(1, 12)]
    lines += [record("once", 1, baseline="cuBLAS", speedup=0.5), record("rival", 2, subject="cub", is_baseline=True)]
    (tmp_path / "r.jsonl").write_text("".join(lines))
    warptune("report", tmp_path / "r.jsonl", "--output", tmp_path / "r.html")
    page = browser.new_page(offline=True)
    page.goto((tmp_path / "r.html").as_uri())
    yield page
    page.close()


def test_a_history_has_a_positive_axis_and_room_for_its_labels(small_report):
    show(small_report, "history")
    axes = small_report.evaluate(
        "Object.values(Chart.instances).map(({ scales: { x, y } }) => [y.min, x.ticks.map((t) => x.getPixelForValue(t.value))])"
    )
    assert len(axes) == 3
    for lowest, places in axes:
        assert 0.003 < lowest < 0.004
        assert all(b - a > 60 for a, b in itertools.pairwise(places))


def test_speed_ups_keep_their_baselines_and_every_result_is_named(small_report):
    expect(small_report.locator(".tiles")).to_contain_text("2.00×over the default config 0.50×over cuBLAS")
    show(small_report, "kernels")
    expect(small_report.locator("section", has_text="rival").locator("tbody tr")).to_have_text(["n=64 cub4.00 µs"])
    show(small_report, "roofline")
    assert small_report.evaluate("Object.values(Chart.instances)[0].labels") == ["n=64", "n=64"]


def test_a_family_has_a_card_for_each_member_and_a_filter_for_keys(page, tmp_path):
    expect(page.locator("#key")).to_be_hidden()
    members = [{"type": kind, "head": head} for kind in ("float", HOSTILE) for head in (32, 64)]
    lines = [json.dumps(result("attend", "A10", 1, 0.2, warptune=2, keys=keys)) + "\n" for keys in members]
    (tmp_path / "r.jsonl").write_text("".join(lines))
    warptune("report", tmp_path / "r.jsonl", "--output", tmp_path / "r.html")
    family = page.context.browser.new_page(offline=True)
    family.goto((tmp_path / "r.html").as_uri() + "#view=kernels&kernel=attend")
    titles = family.locator("#view h2")
    expect(titles).to_have_count(4)
    family.select_option("#key", "head=64")
    expect(titles).to_have_text([f"attend<type={HOSTILE}, head=64>", "attend<type=float, head=64>"])
    family.close()
