"""A real browser, in which a test uses a page as a person would.

KERNLAP_TEST_BROWSER is `chromium`, unless it is set to `firefox-esr`.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PROGRAM = os.environ.get("KERNLAP_TEST_BROWSER", "chromium")
IS_FIREFOX = PROGRAM.startswith("firefox")


def missing_part() -> str | None:
    """Says what must be installed first, if anything."""
    if not (HERE / "../../src/report/web/node_modules/puppeteer-core").exists():
        return "run npm ci in src/report/web"
    return next(
        (f"{it} is not installed" for it in ("node", PROGRAM) if not shutil.which(it)), None
    )


class Browser:
    """One tab. Every action returns once the page has drawn its result. Selectors are CSS."""

    def __init__(self) -> None:
        self._node: subprocess.Popen[str] | None = None
        self._is_dark = False

    def _start(self, dark: bool) -> None:
        self.close()
        self._is_dark = dark
        words = ["firefox" if IS_FIREFOX else "chrome", shutil.which(PROGRAM) or PROGRAM]
        self._node = subprocess.Popen(
            ["node", HERE / "browser.mjs", *words, "dark" if dark else "light"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def close(self) -> None:
        if self._node:
            self._node.communicate()
            self._node = None

    def _ask(self, *request: Any) -> Any:
        if not (self._node and self._node.stdin and self._node.stdout):
            raise RuntimeError("no page is open")
        print(json.dumps(request), file=self._node.stdin, flush=True)
        answer = json.loads(self._node.stdout.readline() or '{"error": "the browser has ended"}')
        assert "error" not in answer, f"{request}: {answer['error']}"
        return answer["value"]

    def open(
        self,
        path: str | Path,
        fragment: str = "",
        *,
        width: int = 1280,
        height: int = 900,
        dark: bool = False,
        touch: bool = False,
    ) -> "Browser":
        """Loads a file afresh. `fragment` is the end of its address, such as "#timeline"."""
        if not self._node or (IS_FIREFOX and dark != self._is_dark):
            self._start(dark)
        self._ask("open", Path(path).resolve().as_uri() + fragment, width, height, dark, touch)
        return self

    def take_problems(self) -> list[str]:
        """The errors of scripts and the requests to a network, since this was last called."""
        return list(self._ask("takeProblems")) if self._node else []

    def evaluate(self, expression: str) -> Any:
        """The value of some JavaScript, or of the promise that it gives."""
        return self._ask("evaluate", expression)

    def each(self, selector: str, expression: str) -> list[Any]:
        """The value of an expression for each visible element that fits, which it calls `it`."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return list(
            self.evaluate(f"{found}.filter((it) => it.checkVisibility()).map((it) => {expression})")
        )

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "it.innerText")

    def text(self, selector: str = "body") -> str:
        return "\n".join(self.texts(selector))

    def box(self, selector: str) -> dict[str, float]:
        """Where the first element that fits is in the window: left, right, top, width and so on."""
        return dict(self.each(selector, "it.getBoundingClientRect().toJSON()")[0])

    def click(self, selector: str) -> None:
        self._ask("click", selector)

    def type(self, text: str) -> None:
        self._ask("type", text)

    def press(self, *keys: str) -> None:
        """Presses the last key while it holds the others: press("Shift", "Tab")."""
        self._ask("press", *keys)

    def mouse(self, method: str, *values: Any, keys: tuple[str, ...] = ()) -> None:
        """Calls Puppeteer's mouse: mouse("click", x, y), or mouse("wheel", {"deltaY": 9})."""
        self._ask("mouse", method, values, keys)

    def touch(self, *fingers: list[tuple[float, float]]) -> None:
        """Each finger is the points that it passes; a single point is a tap."""
        self._ask("touch", *fingers)

    def resize(self, width: int, height: int = 900) -> None:
        self._ask("resize", width, height)

    def back(self) -> None:
        self.evaluate(
            "new Promise((done) => { addEventListener('popstate', () => done()); history.back(); })"
        )

    def screenshot(self, path: str | Path, *, whole: bool = False) -> None:
        self._ask("screenshot", str(Path(path).resolve()), whole)
