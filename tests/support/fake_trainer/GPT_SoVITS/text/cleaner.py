"""Spells a text. Some texts make it misbehave."""

import os
import socket
import threading

print("Loading, with no newline and in 日本語", end="")


def clean_text(text, language, version):
    if language == "ko":
        import a_korean_package  # noqa: F401
    if language == "ja":
        input("Download the dictionary? ")
    if text == "noise":
        print("x" * 200_000)
        os.write(1, bytes(range(256)) * 1000)
        os.write(2, b"y" * 200_000)
    if text == "orphan" and not os.fork():  # It holds the child's pipes open.
        threading.Event().wait(20)
        os._exit(0)
    if text in ("crash", "orphan"):
        print("the last words")
        os._exit(7)
    if text == "raise":
        raise ValueError("no such word")
    if text == "pid":
        text = str(os.getpid())
    if text.startswith("wait "):
        with socket.create_connection(("127.0.0.1", int(text[5:]))):
            threading.Event().wait(60)
    return list(text), [1] * len(text) if language == "zh" else None, f"{version} {text}"
