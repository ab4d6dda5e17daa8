"""Runs the commands of a page under docs/, in order and as written, in an empty folder.

`pip install` lines are left to you. At `c4league serve`, Chromium plays a game at the page's link,
and the service goes on, on a free port, for the commands that follow.
"""

import contextlib
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from cyclopts import run
from playwright.sync_api import sync_playwright

from c4serve.host.proxy import free_port
from tests.serving.page.support import launch_chromium
from tests.support import COMMAND, ROOT, press_ctrl_c, served

PAGES = ("overview", "for-kaggle", "for-students", "for-teachers")
PATIENCE_MS = 120_000


def commands_in(page: str) -> list[str]:
    blocks = re.findall(r"^```sh\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return [line for block in blocks for line in block.splitlines() if "pip install" not in line]


def play_in_browser(page: str, site: object) -> None:
    (link,) = re.findall(r"<http://127\.0\.0\.1:8000(/\?.+?)>", page)
    with sync_playwright() as playwright:
        tab = launch_chromium(playwright).new_page(reduced_motion="reduce")
        tab.set_default_timeout(PATIENCE_MS)
        tab.goto(f"{site}{link}")
        # The player stacks one column. Whether or not it is blocked, three moves get replies.
        for _ in range(3):
            tab.get_by_text("Your move").first.wait_for()  # A click before that does nothing.
            with tab.expect_response(lambda reply: reply.url.endswith("/v1/move")) as answered:
                tab.get_by_role("button", name="Column 1").click()
            reply = answered.value.json()
            print(f"In Chromium, {reply['agent']} answers: {reply['moves']}")
            assert reply["agent"].startswith(link.partition("=")[2])


def main(*pages: str) -> None:
    """All four by default. The students' page needs sb3-contrib."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name in pages or PAGES:
        page = (ROOT / f"docs/{name}.md").read_text()
        with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
            port = free_port()
            shutil.copytree(ROOT / "examples", Path(folder) / "examples")
            for command in commands_in(page):
                print(f"$ {command}", flush=True)
                before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
                if command.startswith("c4league serve"):
                    service = served(COMMAND, *command.split()[2:], port=port, cwd=folder)
                    process, client = stack.enter_context(service)
                    stack.callback(press_ctrl_c, process)
                    play_in_browser(page, client.base_url)
                    continue
                command = command.replace(":8000", f":{port}")
                environment = os.environ | {"PATH": path}
                subprocess.run(command, shell=True, check=True, cwd=folder, env=environment)
                spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
                print(f"({spent:.0f} CPU seconds)", flush=True)


if __name__ == "__main__":
    run(main)
