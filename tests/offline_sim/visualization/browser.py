"""Drives a match page in the machine's own Chromium, with its network off."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver

from tests.support.waiting import wait_until

BROWSER_PATH = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER_PATH = shutil.which("chromedriver")
DESKTOP_SIZE = 1440, 860
FLAGS = [
    "--headless=new",
    "--window-size=1440,1010",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@contextmanager
def open_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER_PATH
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root.
    for flag in FLAGS + ["--no-sandbox"] * is_root:
        options.add_argument(flag)
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER_PATH)) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        driver.set_script_timeout(240)
        yield driver


class Page:
    def __init__(self, driver, path, fragment="", size=DESKTOP_SIZE):
        self.driver = driver
        width, height = size
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        driver.get("about:blank")
        driver.get(path.resolve().as_uri() + fragment)
        wait_until(lambda: self.get_text("#headline") != "Loading", "the page to load")
        self.wait_for_frames()

    def wait_for_frames(self):
        """Return once the browser has laid out and painted twice."""
        script = "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        self.driver.execute_async_script(script)

    def find_all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def get_text(self, selector):
        return self.find(selector).get_attribute("textContent")

    def press_keys(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def evaluate(self, expression):
        """Evaluate JavaScript that may use `text(selector)`, `texts` and `boxes`."""
        return self.driver.execute_script(f"{HELPERS} return {expression};")

    def evaluate_at_each(self, kind, expression):
        """Click through every decision, hold or goal, and evaluate `expression` at each."""
        return self.driver.execute_script(f"""{HELPERS}
            const scrub = document.querySelector("#scrub"), results = [];
            const click = (name) => {{
              const before = scrub.value;
              document.querySelector(`#${{name}}-{kind}`).click();
              return scrub.value !== before;
            }};
            click("next");
            while (click("previous"));
            do results.push({expression}); while (click("next"));
            return results;""")

    @property
    def now(self):
        return float(self.find("#scrub").get_attribute("value"))


HELPERS = """
    const all = (selector) => [...document.querySelectorAll(selector)];
    const texts = (selector) => all(selector).filter((node) => !node.closest("[hidden]"))
      .map((node) => node.textContent);
    const text = (selector) => texts(selector)[0] ?? null;
    const boxes = (selector) => all(selector).map((node) => node.getBoundingClientRect())
      .map(({ left, top, right, bottom }) => [left, top, right, bottom]);
"""
