"""The system's Chromium and Firefox behind one small interface, both kept off the network.

Playwright drives only a Firefox of its own making, so Firefox is spoken to in WebDriver BiDi.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

PATIENCE_S = 60
_KEYS = {
    "Tab": "\ue004",
    "PageDown": "\ue00f",
    "Home": "\ue011",
    "ArrowLeft": "\ue012",
    "ArrowRight": "\ue014",
}
_QUIET = {
    "app.normandy.enabled": False,
    "app.shield.optoutstudies.enabled": False,
    "app.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "messaging-system.rsexperimentloader.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "nimbus.rollouts.enabled": False,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


class Browser:
    """`problems` gathers the page's errors."""

    def until(self, expression, wanted=True):
        deadline = time.monotonic() + PATIENCE_S
        while (found := self.js(expression)) != wanted and time.monotonic() < deadline:
            time.sleep(0.05)
        assert found == wanted, f"{expression} is {found!r}"

    def centre(self, selector):
        """Scrolls to an element, lets the scroll's event pass, and gives the element's place."""
        return self.js(f"""(async (element) => {{
            element.scrollIntoView({{block: "center"}});
            for (const frame of [1, 2]) await new Promise(requestAnimationFrame);
            const box = element.getBoundingClientRect();
            return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
        }})(document.querySelector({json.dumps(selector)}))""")


class Chromium(Browser):
    def __init__(self, context):
        self.problems, self.page = [], context.new_page()
        self.page.on("pageerror", self.problems.append)
        self.page.on("console", lambda entry: entry.type == "error" and self.problems.append(entry.text))
        self.page.on("request", lambda sent: sent.is_navigation_request() or self.problems.append(sent.url))
        self.js, self.press = self.page.evaluate, self.page.keyboard.press
        self.hover, self.tap, self.print = self.page.mouse.move, self.page.touchscreen.tap, self.page.pdf

    def open(self, path, width=1280):
        self.page.set_viewport_size({"width": width, "height": 800})
        self.page.goto(path.as_uri())


class Firefox(Browser):
    def __init__(self, socket):
        self.problems, self._socket, self._context = [], socket, None
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self._socket.recv(3 * PATIENCE_S)))["type"] == "event":
            if reply["params"].get("level") == "error":
                self.problems.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def _act(self, **source):
        self._send("input.performActions", context=self._context, actions=[source])

    def _point(self, kind, x, y, *more):
        actions = [{"type": "pointerMove", "x": x, "y": y}, *({"type": each, "button": 0} for each in more)]
        self._act(type="pointer", id=kind, parameters={"pointerType": kind}, actions=actions)

    def open(self, path, width=1280):
        self._send(
            "browsingContext.setViewport", context=self._context, viewport={"width": width, "height": 800}
        )
        self._send("browsingContext.navigate", context=self._context, url=path.as_uri(), wait="complete")

    def js(self, expression):
        wrapped = f"(async () => JSON.stringify(await ({expression}) ?? null))()"
        reply = self._send(
            "script.evaluate", expression=wrapped, target={"context": self._context}, awaitPromise=True
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def hover(self, x, y):
        self._point("mouse", x, y)

    def tap(self, x, y):
        self._point("mouse", x, y, "pointerDown", "pointerUp")  # desktop Firefox makes no click of a touch

    def press(self, key):
        self._act(
            type="key", id="keys", actions=[{"type": t, "value": _KEYS[key]} for t in ("keyDown", "keyUp")]
        )

    def print(self):
        self._send("browsingContext.print", context=self._context, pageRanges=[1])


@contextmanager
def chromium(program):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield Chromium(browser.new_context(offline=True, has_touch=True))


@contextmanager
def firefox(program, profile):
    """This Firefox prefers the dark theme, as the Chromium prefers the light one."""
    settings = _QUIET | {"layout.css.prefers-color-scheme.content-override": 0}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    log = profile / "log.txt"
    with log.open("w") as stream, subprocess.Popen(command, stdout=stream, stderr=stream) as process:
        try:
            deadline = time.monotonic() + 3 * PATIENCE_S
            while not (address := re.search(r"(ws://\S+)\n", log.read_text())):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            with connect(f"{address[1]}/session", max_size=None, proxy=None, ping_interval=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
