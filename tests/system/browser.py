"""Drives headless Chromium through its DevTools protocol, over a pair of pipes and no socket."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

OFFLINE = [
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CONTROL, SHIFT = 2, 8


class Browser:
    """One tab. `complaints` gathers console messages, exceptions, dialogs and requests for anything else."""

    def __init__(self, profile: Path) -> None:
        program = shutil.which("chromium")
        assert program, "chromium is not on PATH"
        their_input, self.commands = os.pipe()
        self.answers, their_output = os.pipe()
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []
        # It takes commands on descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            [
                "sh",
                "-c",
                'exec "$@" 3<&0 4>&1 </dev/null >/dev/null',
                "sh",
                program,
                "--headless",
                "--disable-gpu",
                "--remote-debugging-pipe",
                f"--user-data-dir={profile}",
                *OFFLINE,
                *sandbox,
            ],
            stdin=their_input,
            stdout=their_output,
            stderr=subprocess.DEVNULL,
        )
        os.close(their_input)
        os.close(their_output)
        self.pending = b""
        self.serial = 0
        self.session: dict[str, str] = {}
        self.complaints: list[Any] = []
        self.address = ""
        self.is_loaded = False
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.close(self.commands)
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
        os.close(self.answers)

    def receive(self) -> dict[str, Any]:
        while b"\0" not in self.pending:
            assert select.select([self.answers], [], [], 120)[0], f"chromium is silent: {self.complaints}"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "chromium has ended"
            self.pending += chunk
        text, self.pending = self.pending.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        method = message.get("method")
        self.is_loaded |= method == "Page.loadEventFired"
        if method == "Network.requestWillBeSent":
            if message["params"]["request"]["url"] not in (self.address, "data:,"):
                self.complaints.append(message)
        elif method in (
            "Runtime.exceptionThrown",
            "Runtime.consoleAPICalled",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        ):
            self.complaints.append(message)
        return message

    def call(self, method: str, **parameters: Any) -> Any:
        self.serial += 1
        command = {"id": self.serial, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(
        self, page: Path, scheme: str = "light", width: int = 1280, height: int = 900, fragment: str = ""
    ) -> None:
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.address = page.as_uri()
        # Going to another fragment of the same page would not load it again.
        for url in ("about:blank", self.address + fragment):
            self.is_loaded = False
            self.call("Page.navigate", url=url)
            while not self.is_loaded:
                self.receive()
        self.settle()

    def evaluate(self, expression: str) -> Any:
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def settle(self) -> None:
        """Waits for what has been put off until the next frames."""
        self.evaluate(
            "(async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame) })()"
        )

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of `expression` for each element, which it knows as `it`."""
        return list(
            self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})")
        )

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "it.checkVisibility() ? it.textContent : ''")

    def box(self, selector: str) -> dict[str, float]:
        """Scrolls to the first such element, and says where it then is."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        self.settle()
        return dict(self.evaluate(f"{element}.getBoundingClientRect().toJSON()"))

    def mouse(self, kind: str, x: float, y: float, **details: Any) -> None:
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **details)
        self.settle()

    def click_at(self, x: float, y: float, times: int = 1) -> None:
        for count in range(1, times + 1):
            for kind in ("mousePressed", "mouseReleased"):
                self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)
        self.settle()

    def middle(self, selector: str) -> tuple[float, float]:
        box = self.box(selector)
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector: str) -> None:
        self.click_at(*self.middle(selector))

    def drag(self, start: float, end: float, y: float, modifiers: int = 0) -> None:
        self.mouse("Pressed", start, y, button="left", clickCount=1, modifiers=modifiers)
        self.mouse("Moved", end, y, button="left", modifiers=modifiers)
        self.mouse("Released", end, y, button="left", clickCount=1, modifiers=modifiers)

    def type(self, selector: str, text: str) -> None:
        """In place of what the box holds."""
        self.click(selector)
        self.evaluate("document.activeElement.select()")
        self.call("Input.insertText", text=text)
        self.settle()

    def press(self, key: str, code: str = "", shift: bool = False) -> None:
        for kind in ("keyDown", "keyUp"):
            self.call(
                "Input.dispatchKeyEvent", type=kind, key=key, code=code, modifiers=SHIFT if shift else 0
            )
        self.settle()

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
