"""Drives the review's page, as the real command serves it or as a thread of the test does."""

import os
import queue
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest
from werkzeug.serving import make_server

from voxmill.review.access import Access
from voxmill.review.app import make_app
from voxmill.review.excerpts import Excerpts
from voxmill.review.loading import open_editor

expect = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed").expect
expect.set_options(timeout=30_000)


class HeldRequest:
    def __init__(self):
        self.arrived, self._answers = threading.Event(), queue.SimpleQueue()

    def wait(self):
        self.arrived.set()
        return self._answers.get()

    def answer(self, response=None):
        """Let the server answer, or send `response` in its place."""
        self._answers.put(response)


class Review:
    def __init__(self, browser, folder):
        self.folder, self.page, self.server = folder, browser.new_page(), None
        self.complaints, self._stack, self._awaited = [], ExitStack(), {}
        self.page.on("pageerror", lambda error: self.complaints.append(error))
        self.page.on("console", lambda message: self.complaints.append(message.text))

    def open(self, source, **options):
        """Serve from this process, which starts sooner than the command, and sees its patches."""
        file, enter = self.folder / "corrections.jsonl", self._stack.enter_context
        options = {"quality": False, "workers": 1} | options
        editor = enter(open_editor([self.folder / source], file, options))
        server = make_server("127.0.0.1", 0, None, threaded=True)
        access = Access(server.port)
        app = make_app(editor, enter(closing(Excerpts())), file, access)

        def respond(environ, start_response):
            held = self._awaited.pop(environ["PATH_INFO"].rpartition("/")[2], None)
            return ((held and held.wait()) or app)(environ, start_response)

        server.app = respond
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self._stack.callback(server.shutdown)
        self.page.goto(access.address)

    def close(self):
        self.page.close()
        self._stack.close()
        if self.server and self.server.poll() is None:
            self.kill()

    def start(self, *flags):
        self.page.goto(self.serve(*flags))

    def serve(self, *flags):
        command = [sys.executable, "-m", "voxmill", "review", "--no-browser", "--workers=1", *flags]
        environment = os.environ | {"XDG_STATE_HOME": str(self.folder / "state")}
        self.server = subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True
        )
        return self.server.stdout.readline().strip()

    def kill(self):
        self.server.kill()
        self.server.communicate()

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def hold(self, path, keys):
        """Press keys, and return the request that they make, which waits until it is let go.

        The server holds it: a request can slip past a route that the browser has just been given.
        """
        self._awaited[path] = held = HeldRequest()
        self._stack.callback(held.answer)
        self.press(keys)
        assert held.arrived.wait(30), f"{keys} asked nothing of {path}"
        return held

    def click(self, name, within=None):
        (within or self.page).get_by_role("button", name=name, exact=True).click()

    def save(self, keys, what):
        self.press(keys)
        self.saved(what)

    def saved(self, what):
        expect(self.page.locator("#status")).to_contain_text(f"Saved: the {what}")

    def find(self, query, name):
        self.press("/")
        self.page.keyboard.insert_text(query)
        with self.page.expect_response("**/clips?*"):
            self.press("Enter")
        self.arrive(name)

    def arrive(self, name):
        expect(self.page.locator("#name")).to_have_text(name)
        expect(self.page.locator("#cursor")).to_contain_text("Cursor")

    def texts(self):
        return self.page.locator("#clips .words")
