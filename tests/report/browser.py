"""Writes reports with the program that INGOT names, and opens them in Debian's headless Chromium."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

SAMPLES = Path(__file__).parents[2] / "samples"
SCREENSHOTS = Path(os.environ["INGOT"]).resolve().parent / "screenshots"


def ingot(*arguments: str | Path) -> str:
    return subprocess.run([os.environ["INGOT"], *arguments], check=True, text=True, stdout=subprocess.PIPE).stdout


def start_chromium() -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    # The sandbox cannot start as root, as in a container. No name resolves, so a page has only itself.
    for flag in ["--headless", "--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    size = {"width": 1440, "height": 820, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    return browser


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.browser = start_chromium()
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def tearDown(self) -> None:
        self.assertEqual(self.browser.get_log("browser"), [])

    def model(self, text: str) -> Path:
        (self.folder / "model.ir").write_text(text)
        return self.folder / "model.ir"

    def open(self, model: Path, *flags: str) -> Path:
        page = self.folder / f"the report {len(list(self.folder.iterdir()))} é.html"
        ingot("report", model, "-o", page, *flags)
        self.browser.get(page.as_uri())
        self.find(".panel p")
        return page

    def query(self, selector: str, then: str = "", *arguments: str) -> Any:  # noqa: ANN401
        """`then` is applied to an array of what is there, once the page has drawn what it was asked to."""
        script = f"""const [selector, ...rest] = arguments, done = rest.pop();
            requestAnimationFrame(() => setTimeout(() => done([...document.querySelectorAll(selector)]{then})));"""
        return self.browser.execute_async_script(script, selector, *arguments)

    def all(self, selector: str) -> list[WebElement]:
        return self.query(selector)

    def find(self, selector: str, text: str = "") -> WebElement:
        return WebDriverWait(self.browser, 30, 0.05).until(
            lambda _: self.query(selector, ".find((it) => it.textContent.includes(rest[0]))", text),
            f"no {selector} with {text!r}",
        )

    def texts(self, selector: str) -> list[str]:
        return self.query(selector, ".map((it) => it.textContent)")

    def is_in_sight(self, element: WebElement) -> bool:
        script = """const { x, y, width, height } = arguments[0].getBoundingClientRect();
            return arguments[0].contains(document.elementFromPoint(x + Math.min(width / 2, 80), y + height / 2));"""
        return self.browser.execute_script(script, element)

    def show(self, tab: str) -> None:
        self.find(".tabs button", tab).click()

    def search(self, keys: str) -> None:
        field = self.find(".finder input")
        field.clear()
        field.send_keys(keys)

    def photograph(self, name: str) -> None:
        SCREENSHOTS.mkdir(exist_ok=True)
        self.all("body")
        self.browser.save_screenshot(str(SCREENSHOTS / f"{name}.png"))
