"""Headless Chromium, which can reach nothing but loopback, and a user's ways with a page."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import (
    ElementNotInteractableException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By

from harness import PATIENCE_S, eventually

DESK = (1100, 720)
PHONE = (390, 844)

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-prefers-reduced-motion",  # Without a GPU, animation would take a whole core.
]


class Browser:
    def __init__(self, flags=FLAGS):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in [*flags, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.driver.set_script_timeout(PATIENCE_S)

    def close(self):
        self.driver.quit()

    def open(self, url, size=DESK):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1}
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", {**metrics, "mobile": size == PHONE}
        )
        self.driver.get(url)

    def leave(self):
        """Closes the page, and returns its exceptions and its breaches of the security policy."""
        self.driver.get("about:blank")
        return [entry for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        """Of the matching elements that are shown, with single spaces between words."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((element) => element.checkVisibility()).map((element) => element.innerText)"""
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def see(self, selector, words="", timeout=PATIENCE_S):
        """Waits for a matching element to show these words, and returns all its text."""

        def found():
            return [text for text in self.texts(selector) if words in text]

        try:
            return eventually(found, timeout)[0]
        except AssertionError:
            pass
        raise AssertionError(f"no {words!r} in {selector}; the page says {self.texts('body')}")

    def _use(self, selector, action):
        """The page redraws as it likes, so an element may go between finding and using it."""

        def used():
            try:
                for element in self.driver.find_elements(By.CSS_SELECTOR, selector)[:1]:
                    action(element)
                    return True
            except (ElementNotInteractableException, StaleElementReferenceException):
                return False

        eventually(used)

    def click(self, selector):
        self._use(selector, lambda element: element.click())

    def type(self, selector, *keys):
        self._use(selector, lambda element: (element.clear(), element.send_keys(*keys)))

    def click_map(self, right=0, down=0):
        """In pixels from the map's centre."""
        actions = ActionChains(self.driver, duration=0)
        self._use("#map", lambda it: actions.move_to_element_with_offset(it, right, down))
        actions.click().perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def has_focus(self, selector):
        return self.run("return document.activeElement.matches(arguments[0])", selector)

    def value(self, selector):
        return self.run("return document.querySelector(arguments[0]).value", selector)
