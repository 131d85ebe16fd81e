"""Headless Chromium, driven as a reader drives it."""

import json
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys

# The WCAG 2 contrast ratio of each visible text against the nearest background behind it.
LOWEST_CONTRAST = """
const parts = (colour) => colour.match(/[\\d.]+/g).map(Number);
const light = (colour) => parts(colour).slice(0, 3).map((part) => part / 255)
  .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
  .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0);
const behind = (element) => {
  const colour = getComputedStyle(element).backgroundColor;
  return parts(colour)[3] === 0 ? behind(element.parentElement) : colour;
};
return [...document.querySelectorAll("main *")]
  .filter((element) => element.checkVisibility() && element.tagName !== "OPTION"
    && [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE))
  .map((element) => {
    const both = [light(getComputedStyle(element).color), light(behind(element))];
    return [(Math.max(...both) + 0.05) / (Math.min(...both) + 0.05), element.textContent];
  }).sort((a, b) => a[0] - b[0])[0];
"""


class Browser:
    def __init__(self, profile):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for argument in (
            "--headless=new",
            "--no-sandbox",  # which root, and most containers, cannot have
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-component-update",
            "--disable-site-isolation-trials",  # or each test starts two more processes
            "--disable-smooth-scrolling",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            f"--user-data-dir={profile}",
        ):
            options.add_argument(argument)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        options.ignore_local_proxy_environment_variables()
        self.driver = webdriver.Chrome(
            service=Service(shutil.which("chromedriver")), options=options
        )
        self.js = self.driver.execute_script
        self.driver.get("about:blank")
        self.requests()
        self.console()

    def emulate(self, width=1000, scheme="light", height=400):
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False},
        )
        self.driver.execute_cdp_cmd(
            "Emulation.setEmulatedMedia",
            {"features": [{"name": "prefers-color-scheme", "value": scheme}]},
        )

    def open(self, run, fragment=""):
        self.driver.get(f"{(run / 'report.html').as_uri()}#{fragment}")
        self.settle()

    def settle(self):
        """Lets the page handle the events that are queued, such as a change of the fragment."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def press(self, *keys):
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        self.settle()

    def focused(self):
        return self.js("const it = document.activeElement; return it.id || it.textContent")

    def tab_to(self, name):
        """Presses Tab until the element with this id or text has the focus, and shows it."""
        for _ in range(100):
            webdriver.ActionChains(self.driver, duration=0).send_keys(Keys.TAB).perform()
            if self.focused() == name:
                outline = self.js("return getComputedStyle(document.activeElement).outlineStyle")
                assert outline != "none", f"{name} does not show that it has the focus"
                return
        raise AssertionError(f"Tab never reaches {name}")

    def texts(self, selector):
        return self.js(
            "return [...document.querySelectorAll(arguments[0])].map((it) => it.innerText.trim())",
            selector,
        )

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def rows(self, table):
        return self.js(
            "return [...document.querySelectorAll(arguments[0] + ' tbody tr')]"
            ".map((row) => [...row.cells].map((cell) => cell.innerText.trim()))",
            table,
        )

    def unfold(self):
        self.js("for (const it of document.querySelectorAll('details')) it.open = true")
        self.settle()

    def lowest_contrast(self):
        return self.js(LOWEST_CONTRAST)

    def console(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses that were asked for since the last call."""
        log = self.driver.get_log("performance")
        events = [json.loads(entry["message"])["message"] for entry in log]
        return [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
