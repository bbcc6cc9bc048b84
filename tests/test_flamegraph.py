"""The page, in headless Chromium, and the picture."""

import os
import random
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from perfdata import CALLCHAIN, CONTEXT_USER, SECOND, USUAL, Recording
from support import needs, needs_root, prof, record_schedule, retried

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = needs("chromium", "chromedriver")
MARKUP = "</script><img src=x onerror=alert(1)><!--&amp;"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, *arguments):
        prof("flamegraph", *arguments)
        self.driver.get(Path("flamegraph.html").resolve().as_uri())

    def __getitem__(self, name):
        return self.driver.find_element("id", name)

    def widths(self):
        """Each drawn frame's share of the width, by name."""
        boxes = self.driver.execute_script(
            "return boxes.map(b => [data.names[b.frame.name], b.width / boxes[0].width])"
        )
        return sorted((name, round(width, 2)) for name, width in boxes)

    def click(self, name):
        find = """const box = boxes.find(b => data.names[b.frame.name] === arguments[0]);
            const at = canvas.getBoundingClientRect();
            return [at.x + box.x + box.width / 2, at.y + box.y - scroller.scrollTop + 8].map(Math.round)"""
        actions = webdriver.ActionChains(self.driver, duration=0)
        actions.w3c_actions.pointer_action.move_to_location(*self.driver.execute_script(find, name)).click()
        actions.perform()


@pytest.fixture(scope="module")
def browser(scratch):
    options = webdriver.ChromeOptions()
    # No name resolves, so that Chromium's own services stay off the network too.
    for argument in ["--headless", "--window-size=1200,600", "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(argument)
    if not os.geteuid():
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(
        options=options, service=webdriver.chrome.service.Service(shutil.which("chromedriver"))
    ) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert not browser.get_log("browser")
    assert not browser.execute_script("return performance.getEntriesByType('resource')")


def with_perf_map(names, stacks):
    """Stacks are indexes of names, the outermost first."""
    pid = 4_200_000
    Path("tmp").mkdir()
    Path(f"tmp/perf-{pid}.map").write_text("".join(f"{0x1000 + 16 * n:x} 10 {name}\n" for n, name in enumerate(names)))
    recording = Recording()
    recording.event(fields=USUAL | CALLCHAIN)
    recording.comm(pid, "app")
    recording.mmap(pid, 0x1000, 0x100000, "//anon")
    for number, stack in enumerate(stacks):
        chain = [0x1008 + 16 * index for index in reversed(stack)]
        recording.sample(SECOND + number, pid, chain[0], chain=[CONTEXT_USER, *chain])
    recording.write()
    return "--symfs", "."


def test_zoom(page, stacked):
    page.open()
    assert {("outer", 0.7), ("inner", 0.5), ("recurse", 0.3)} <= set(page.widths())
    page.click("recurse")
    assert ("recurse", 1) in page.widths() and "outer" not in dict(page.widths())
    assert page["details"].text.startswith("30.00%, 3 samples")
    page["reset"].click()
    assert ("outer", 0.7) in page.widths()


def test_search_inversion_threads_and_theme(page, stacked):
    page.open()
    page["search"].send_keys("^(leaf|inner)")
    assert page["matched"].text == "Matched 80.00%"
    page["inverted"].click()
    assert {("leaf", 0.8), ("outer", 0.2)} <= set(page.widths())
    page["thread"].send_keys("worker")
    assert ("recurse", 1) in page.widths() and page["matched"].text == "Matched 100.00%"
    paper = page["scroller"].find_element("xpath", "..").value_of_css_property
    before = paper("background-color")
    page["theme"].click()
    assert paper("background-color") != before


def test_markup_stays_text(page):
    symfs = with_perf_map([MARKUP], [[0]])
    page.open(*symfs, "--title", MARKUP)
    page.click(MARKUP)
    assert page["details"].text.endswith(f"{MARKUP} (JIT)") and MARKUP in page["title"].text
    assert not page.driver.find_elements("tag name", "img")
    prof("flamegraph", *symfs, "-o", "x.svg")
    assert any(MARKUP in text for text in ElementTree.parse("x.svg").getroot().itertext())


def test_the_difference_of_two_recordings(page, stacked, calls):
    stacked.records = stacked.records[:-2]
    page.open("--diff", stacked.write("old"))
    page.click("recurse")
    assert re.match(r"30\.00%.*was 12\.50% in 1", page["details"].text)


def test_a_command_in_one_step(page, split):
    page.open("--", split, 0.3, 1)
    assert 0.3 < dict(page.widths())["heavy"] < 0.7 and os.listdir() == ["flamegraph.html"]
    page.click("churn")
    assert page["details"].text.endswith("churn (inlined)")


@needs_root
@retried
def test_off_cpu(page):
    page.open("--off-cpu", "--pid", record_schedule("sleep", 0.2, options=["-g"]))
    assert any("nanosleep" in name and width > 0.9 for name, width in page.widths())


def test_only_what_can_be_seen_of_100000_stacks_is_drawn(page):
    chance = random.Random(1)
    stacks = [[chance.randrange(2 + 3 * depth) for depth in range(12)] for _ in range(100_000)]
    page.open(*with_perf_map([f"f{n}" for n in range(40)], stacks))
    assert "100,000 samples" in page["details"].text and len(page.widths()) < 5000


def test_the_picture(stacked):
    prof("flamegraph", "-o", "x.svg")
    texts = list(ElementTree.parse("x.svg").getroot().itertext())
    assert any("recurse" in text and "30.00%" in text for text in texts)
