"""From an upload to a download in real Chromium, through real workers. The papers are invented."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")

FLAGS = ["--no-sandbox", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
TITLE = 'Shore crabs <script>window.ran=1</script> & <video src=x onerror=window.ran=1> "tides"'
KEYWORD = "<video src=x onerror=window.ran=1>"
FILE = f"""% A comment that must stay.
@article{{crabs,
  title = {{{TITLE}}},
  abstract = {{Shore crabs follow tidal rhythms. Their activity peaks at high water.}}
}}

@article{{moss,
  title = {{Water storage in peat moss}},
  abstract = {{Peat moss stores water through dry summers.}}
}}
"""


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=FLAGS)
        page = browser.new_page()
        page.set_default_timeout(120_000)
        playwright.expect.set_options(timeout=30_000)
        yield page
        browser.close()


def test_from_upload_through_keyboard_review_to_download(page, server):
    expect, complaints, addresses = playwright.expect, [], []
    page.on("console", lambda message: message.type == "error" and complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda request: addresses.append(request.url))

    page.goto(server.link)
    page.get_by_role("link", name="Upload").click()
    page.wait_for_load_state()
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "my shore.bib"));
        document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }"""
    page.evaluate(drop, FILE)
    expect(page.get_by_label("Collection")).to_have_value("my-shore")
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_role("link", name="Review").click()
    expect(page.locator("#phrases .current")).to_be_visible()
    expect(page.locator("#paper h2")).to_have_text(TITLE)
    first, _, third = page.locator("#phrases .name").all_inner_texts()[:3]

    # Typed without a pause: accept, reject, accept; accept and undo; add; and in the next entry add, then undo.
    page.keyboard.type(f"araau+{KEYWORD}\nn+bogs\n+mires\nup")
    expect(page.locator("#phrases li.accepted .name")).to_have_text([first, third, KEYWORD])
    page.reload()
    expect(page.locator("#phrases li.rejected")).to_have_count(1)
    expect(page.locator("#phrases .current")).to_be_visible()
    assert page.evaluate("[window.ran, document.querySelectorAll('main :is(img, video, script)').length]") == [None, 0]

    page.keyboard.press("d")
    with page.expect_download() as started:
        page.get_by_role("link", name="Download my shore.bib").click()
    assert started.value.suggested_filename == "my shore.bib"

    def with_keywords(text, last_words, keywords):
        return text.replace(last_words, f"{last_words},\n  keywords = {{{keywords}}},\n  keymill = {{{keywords}}}")

    expected = with_keywords(with_keywords(FILE, "high water.}", f"{first}, {third}, {KEYWORD}"), "summers.}", "bogs")
    assert started.value.path().read_text() == expected
    assert not complaints
    assert all(address.startswith(server.url) for address in addresses)
