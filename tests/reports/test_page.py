"""The HTML page, in a real browser."""

import os
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from sassline.render.page import tables, views
from tools.recorded import report_path

pytestmark = pytest.mark.tools

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
LAPTOP, TABLET, PHONE = 1280, 1024, 360
CLIPPED = """
document.querySelectorAll("details").forEach((each) => (each.open = true));
const edge = document.documentElement.clientWidth;
const scrolls = (each) => each.matches(".scroll") && each.scrollWidth > each.clientWidth;
const wide = (each) => each.getBoundingClientRect().right > edge || scrolls(each);
return [...document.querySelectorAll("main *")].filter(wide).map((each) => each.outerHTML.slice(0, 80));
"""
COLLISIONS = """
const found = [];
for (const svg of document.querySelectorAll("#figures svg")) {
  const words = [...svg.querySelectorAll("text")].filter((each) => each.getBoundingClientRect().width);
  const markers = [...svg.querySelectorAll("path:has(title)")];
  for (const text of words) {
    for (let at = 0; at < text.getNumberOfChars(); at++) {
      const [start, matrix] = [text.getStartPositionOfChar(at), text.getScreenCTM()];
      const letter = new DOMPoint(start.x + 1, start.y - 3).matrixTransform(matrix);
      for (const other of [...words, ...markers].filter((each) => each !== text)) {
        const [box, spot] = [other.getBBox(), letter.matrixTransform(other.getScreenCTM().inverse())];
        const inside = spot.x > box.x && spot.x < box.x + box.width && spot.y > box.y && spot.y < box.y + box.height;
        if (inside) found.push([text.textContent, other.textContent]);
      }
    }
  }
}
return found;
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and driver, "put chromium and chromedriver on PATH"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in (*FLAGS, *as_root, f"--user-data-dir={tmp_path_factory.mktemp('browser')}"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


def resize(browser, width):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


@pytest.fixture
def page(browser, sassline, tmp_path):
    """Opens the page of some reports, and afterwards requires that it fetched nothing and logged no error."""

    def open_(*words):
        sassline("report", *words, "-o", tmp_path / "page.html")
        resize(browser, LAPTOP)
        browser.get((tmp_path / "page.html").as_uri())
        return lambda selector: [e for e in browser.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]

    yield open_
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    assert browser.get_log("browser") == []


def kernels(find):
    return [cell.text for cell in find("#kernels td:first-child")]


def point_at(element):
    """Clicks whatever lies on top at the element's centre, as a mouse does."""
    element.parent.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    ActionChains(element.parent, duration=0).move_to_element(element).click().perform()


def saying(elements, words):
    return next(each for each in elements if words in each.get_attribute("textContent"))


def go_to(browser, address):
    browser.get(f"{browser.current_url.partition('#')[0]}#{address}")


def sort_by(find, title, table="#kernels"):
    point_at(next(button for button in find(f"{table} th button") if button.text == title))


def test_the_summary_leads_to_a_verdict_and_its_line(page):
    find = page(report_path("fixes"), "-k", "regex:transpose|busy")
    assert "4 launches of 4 kernels" in find(".lead")[0].text and not find(".launch")
    point_at(saying(find("#changes a"), "transpose_before"))
    assert len(find(".launch")) == 1 and not find("#kernels") and find(".launch h2")[0].text == "Verdict"
    assert "fixes.cu:9" in find(".launch .finding.advice")[0].text and "fixes.cu:9" in find(".launch .code")[0].text


def test_a_launch_shows_its_floor_and_its_hot_spots_on_the_source(page):
    find = page(report_path("ladder-gemm"))
    floor = find("#kernels td[data-label=Floor]")[0].text
    point_at(saying(find("#kernels a"), "gemm_direct"))
    assert f"could take about {floor}" in find(".launch .lead")[1].text
    assert len(saying(find(".launch .finding"), "Hot spot").find_elements(By.CSS_SELECTOR, ".source code")) == 2
    assert "% long scoreboard" in find(".launch .code tr.marked")[0].text


def test_the_keyboard_goes_to_a_launch_and_back_to_where_it_was(page, browser):
    find = page(report_path("integer"))
    link = find("#kernels a")[2]
    name = link.text
    link.send_keys(Keys.ENTER)
    assert find("h1")[0].text == name and browser.switch_to.active_element == find(".launch")[0]
    browser.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert browser.switch_to.active_element == link and link.is_displayed()


def test_one_figure_shows_at_a_time_and_its_points_lie_where_their_numbers_say(page):
    find = page(report_path("integer"))
    for name, level in (("roofline", "l1"), ("occupancy", ""), ("sms", ""), ("integer", "dram")):
        point_at(find(f"input[value={name}]")[0])
        if level:
            point_at(find(f"input[value={level}]")[0])
        (shown,) = find("#figures figure")
        assert (shown.get_attribute("data-name"), shown.get_attribute("data-level")) == (name, level)
    dots = {dot.get_attribute("textContent").partition(":")[0]: dot for dot in find("[data-name=integer] a path")}
    assert dots["vector_add"].rect["x"] < dots["histogram"].rect["x"] < dots["lcg32"].rect["x"]
    assert dots["bfs_level"].rect["y"] > dots["lcg32"].rect["y"] > dots["dot_int8"].rect["y"]
    point_at(dots["histogram"])
    assert find("h1")[0].text == "histogram" and "atomicAdd(&local[" in find(".launch .code")[0].text


def test_the_table_sorts_and_filters(page):
    find = page(report_path("integer"))
    assert (kernels(find)[0], kernels(find)[-1]) == ("popcount", "transpose")  # 557 us and 44.3 us
    sort_by(find, "Time"), sort_by(find, "Time")
    assert kernels(find)[0] == "transpose"
    sort_by(find, "Kernel")
    assert kernels(find) == sorted(kernels(find))
    find("#kernels input")[0].send_keys("LCG")
    assert kernels(find) == ["lcg32", "lcg64"]


def test_unknown_numbers_sort_last_both_ways(page):
    find = page(report_path("kinds-range"), report_path("kinds-application"))
    sort_by(find, "Of roofline")
    first, second, last = kernels(find)
    sort_by(find, "Of roofline")
    assert kernels(find) == [second, first, last] and last == "range"


def test_a_long_report_lists_a_few_rows_at_a_time_and_links_only_to_what_it_holds(page, browser, monkeypatch):
    monkeypatch.setattr(views, "MOST_VIEWS", 10)
    monkeypatch.setattr(tables, "MOST_LAUNCHES", 18)
    find = page(report_path("kinds-many"))
    point_at(find("#launches summary")[0])
    assert "18 longest" in find("#launches h2")[0].text and len(find("#launches tbody tr")) == 15
    point_at(find("#launches .listing > button")[0])
    assert len(find("#launches tbody tr")) == 18
    targets = {link.get_dom_attribute("href") for link in browser.find_elements(By.CSS_SELECTOR, "#program a")}
    assert targets == {f"#{each.get_attribute('id')}" for each in browser.find_elements(By.CLASS_NAME, "launch")}


def test_nothing_is_clipped_at_any_width(page, browser):
    find = page(report_path("mma-mixed"), report_path("triton"), report_path("nvtx"), "--sass")
    for width in (LAPTOP, TABLET, PHONE):
        resize(browser, width)
        for address in ("", "launch-1", "launch-0-2"):
            browser.execute_script("location.hash = arguments[0]", address)
            assert browser.execute_script(CLIPPED) == [] and bool(find(".launch")) == bool(address)


def test_names_source_and_problems_stay_text(page, browser, tmp_path):
    report = tmp_path / '"><img src=x>.ncu-rep'
    report.write_bytes(report_path("markup").read_bytes().replace(b"markup", b'"><hr>'))
    find = page(report, tmp_path / "<hr>")
    text = browser.find_element(By.TAG_NAME, "main").get_attribute("textContent")
    assert find(".launch h1")[0].text == '"><hr>' and '<script>document.title = "ran"</script>' in text
    assert find("[role=alert]")[0].text.startswith("<hr>: No such file")
    assert [each.tag_name for each in browser.find_elements(By.CSS_SELECTOR, "img, hr, script")] == ["script"]
    assert browser.title.startswith(report.name)


def test_the_page_of_one_launch_shows_it_at_its_address(page, browser):
    find = page(report_path("demo-before"), "--sass")
    name = find("h1")[0].text
    go_to(browser, "launch-0")
    assert [each.text for each in find("h1")] == [name] and find("#figures") and not find("#no-view")


def test_an_address_names_ncus_id_whatever_the_filter_and_the_files(page, browser):
    find = page(report_path("application"), report_path("integer"), "--launch", 2, "--launch", 5)
    for address, heading in (("launch-5", "Launch 5 of application"), ("launch-2-2", "Launch 2 of integer")):
        go_to(browser, address)
        assert find(".launch h1 + p")[0].text.startswith(heading)
    go_to(browser, "launch-0")
    assert not find(".launch") and find("#no-view")[0].text.endswith("--launch 0.")


def test_next_and_previous_go_in_launch_order_and_say_where_to(page, browser):
    find = page(report_path("application"), "-k", "transpose")
    go_to(browser, "launch-1")
    for words in ("Next: launch 5", "Next: launch 9", "Previous: launch 5"):
        point_at(saying(find("nav a"), words))
        assert find(".launch h1 + p")[0].text.startswith(f"Launch {words[-1]} of")


def test_a_view_says_how_it_adds_up_to_the_change_that_led_there(page):
    find = page(report_path("application"))
    _, saved, share, *_ = (cell.text for cell in find("#changes tbody tr:first-child td"))
    point_at(find("#changes a")[0])
    launches, change = (each.text for each in find(".among")[:2])
    assert launches.startswith("One of 3 launches of this kernel, which take 863 us together")
    assert change.startswith("Savings in the whole program") and f"{saved} ({share})" in change


def test_savings_that_exceed_a_kernels_time_are_explained(page):
    find = page(report_path("ladder-gemm"))
    assert "do not add up" in find("#changes p")[0].text and not find("#changes .others")
    find = page(report_path("torch-gpt2"))  # the three unaligned GEMMs have a kernel each
    assert "and 2 other kernels" in saying(find("#changes tbody tr"), "50257").text
    assert "do not add up" not in find("#changes")[0].text


def test_an_integer_kernel_leads_with_its_roofline_and_a_branch_names_an_offset(page):
    find = page(report_path("integer-advice"), "--launch", 0, "--sass")
    assert [each.text for each in find("h2")[:3]] == ["Verdict", "Integer Roofline", "Hot source lines"]
    assert saying(find("figure"), "Mix ceiling").size["width"] > 1000
    branch = saying(find(".instructions tbody tr"), "@P1 BRA")
    loop = [row.text.split()[0] for row in find(".instructions tbody tr") if "8,650,752" in row.text]
    assert branch.text.split()[-1] == min(loop), "it closes the loop"


def test_a_change_for_a_librarys_caller_is_in_the_view_that_it_leads_to(page):
    find = page(report_path("libraries"))
    row = saying(find("#changes tbody tr"), "TF32")
    *_, cause, _, advice = (cell.text for cell in row.find_elements(By.TAG_NAME, "td"))
    point_at(row.find_element(By.TAG_NAME, "a"))
    assert cause in (first := find(".launch .finding")[0].text) and advice in first


def test_a_change_names_its_gpu_where_there_are_two(page):
    find = page(report_path("scaling-h100"), report_path("scaling-h200"), "-k", "few_blocks")
    rows = [row.text for row in find("#changes tbody tr")]
    assert any("H100" in row for row in rows) and any("H200" in row for row in rows)
    assert all("H100" in row or "H200" in row for row in rows)


@pytest.mark.parametrize(
    ("figure", "words", "kernel"),
    [
        ("roofline", ": sm90_xmma", "sm90_xmma_gemm_f64f64"),
        ("occupancy", "csrmv", "csrmv_v3_kernel"),
        ("sms", "DeviceScanKernel", "DeviceScanKernel<plus<int>>"),
    ],
)
def test_a_name_in_a_figure_leads_to_its_kernel(page, figure, words, kernel):
    find = page(report_path("libraries"))
    point_at(find(f"input[value={figure}]")[0])
    point_at(saying(find(f"[data-name={figure}] a text"), words))
    assert find("h1")[0].text.startswith(kernel)


def test_of_markers_that_overlap_the_longer_kernel_takes_the_click_and_the_other_has_its_label(page, browser):
    find = page(report_path("integer"))
    longer, shorter = (saying(find("#figures a path"), name) for name in ("lcg64", "add_xor64"))
    assert abs(longer.rect["y"] - shorter.rect["y"]) < longer.rect["height"] / 2
    for target, kernel in ((longer, "lcg64"), (saying(find("#figures a text"), "add_xor64"), "add_xor64")):
        point_at(target)
        assert find("h1")[0].text == kernel
        point_at(find("nav a")[0])


@pytest.mark.parametrize(
    "reports", [["integer"], ["libraries", "everyday-h100"], ["scaling-h100", "scaling-h200"]], ids="+".join
)
def test_no_words_of_a_roofline_cover_other_words_or_a_marker(page, browser, reports):
    find = page(*map(report_path, reports))
    for width in (LAPTOP, PHONE):
        resize(browser, width)
        for choice in ("roofline", "l2", "integer", "dram"):
            point_at(find(f"input[value={choice}]")[0])
            assert browser.execute_script(COLLISIONS) == []


def test_the_list_under_the_roofline_has_the_tables_times(page):
    find = page(report_path("libraries"), report_path("kinds-variety"), report_path("triton"))
    table = [cell.text for cell in find("#kernels td:nth-child(2)")]
    notes = (re.fullmatch(r"(\S+ .s), .*%", each.text) for each in find("#figures text"))
    listed = [note[1] for note in notes if note]
    assert len(listed) > 9 and listed == [time for time in table if time in listed]


def test_the_filter_finds_full_names_stays_inside_a_cell_and_says_when_nothing_has_the_text(page):
    find = page(report_path("libraries"), report_path("integer"))
    point_at(find("#launches summary")[0])
    for table in ("#kernels", "#launches"):
        (box,), found = find(f"{table} input"), {}
        for wanted in ("CUSPARSE::", "lcg32135"):
            box.send_keys(Keys.CONTROL, "a")
            box.send_keys(wanted)
            found[wanted] = {cell.text for cell in find(f"{table} td:first-child")}
        assert found == {"CUSPARSE::": {"csr_partition_kernel", "csrmv_v3_kernel"}, "lcg32135": set()}
        assert find(f"{table} output")[0].text == "No row has that text"


def test_the_filter_finds_a_gemm_whose_name_does_not_say_so(page):
    find = page(report_path("libraries"), report_path("integer"))
    find("#kernels input")[0].send_keys("gemm")
    assert sorted(name.partition("_")[0] for name in kernels(find)) == ["cutlass", "cutlass", "nvjet", "nvjet", "sm90"]


def test_instructions_start_with_those_of_a_finding_and_sort_by_any_column(page, browser):
    find = page(report_path("application"), "--launch", 0, "--launch", 1, "--sass")
    point_at(saying(find("#kernels a"), "transpose"))
    (marked,) = find(".instructions .marked")
    assert marked == find(".instructions tbody tr")[0] and "Uncoalesced" in marked.text and "STG" in marked.text
    sort_by(find, "Offset", ".instructions")
    offsets = [int(cell.text, 16) for cell in find(".instructions td:first-child")]
    assert offsets == list(range(0, 16 * len(offsets), 16)) and len(offsets) > 10
    sort_by(find, "Integer Address Ops", ".instructions")
    ops = [int(cell.text.replace(",", "")) for cell in find(".instructions td[data-label='Integer Address Ops']")]
    assert ops == sorted(ops, reverse=True) and ops[0] > ops[-1]
    find(".instructions input")[0].send_keys("STG", Keys.ESCAPE)
    assert find(".instructions"), "Escape in a filter clears it, and stays in the view"


def test_without_line_information_a_finding_shows_its_instructions(page, sassline, monkeypatch):
    monkeypatch.setattr("sassline.inputs.slices._Action.source_info", lambda *_: None, raising=False)
    monkeypatch.setattr("sassline_core.launch.executed._listings", {})
    words = report_path("scaling-validation"), "-k", "black_scholes"
    find = page(*words)
    shown = [each.text.split(maxsplit=1) for each in find(".finding.advice .sass")]
    listed = " ".join(sassline("report", *words, "--sass").out.split())
    printed = " ".join(sassline("report", *words, "--details").out.split())
    assert shown and all(f"{offset} {sass}" in printed and sass.split()[0] in listed for offset, sass in shown)
    assert re.search(f"{shown[0][0]} [A-Z6]", listed), "the finding's title follows the offset"


def luminance(colour):
    """As WCAG 2 defines it."""
    channels = (int(each) / 255 for each in re.findall(r"\d+", colour)[:3])
    linear = (each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in channels)
    return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_the_filters_placeholder_can_be_read(page, browser, theme):
    find = page(report_path("integer"))
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    colours = browser.execute_script(
        "const style = (part) => getComputedStyle(arguments[0], part);"
        "return [style('::placeholder').color, style().backgroundColor]",
        find("#kernels input")[0],
    )
    darker, lighter = sorted(map(luminance, colours))
    assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_on_a_phone_every_control_has_room_for_a_finger(page, browser):
    find = page(report_path("integer"), "--sass")
    resize(browser, PHONE)
    for address, shown in (("", "#program"), ("launch-1", ":target")):
        go_to(browser, address)
        controls = find(f"{shown} :is(button, label, summary, input[type=search], nav a, td a)")
        assert controls and min(min(each.size.values()) for each in controls) >= 44
