"""Keeps other sites out. Any page in the user's browser can send requests to a local port."""

import secrets

from flask import Flask, Response, abort, g, request

_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def guard(app: Flask, port: int) -> None:
    names = ("127.0.0.1", "localhost")
    hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    @app.before_request
    def refuse_strangers() -> None:
        g.nonce = secrets.token_urlsafe()  # For the style sheet that wavesurfer.js writes.
        host, own = request.headers.get("Host", "").lower(), f"http://127.0.0.1:{port}/"
        if host not in hosts:  # A site's own name, pointed at this machine.
            abort(403, f"This page is only served as {own}")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}" or (
            request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        ):
            abort(403, f"Other sites may not use this page. Type {own} in the address bar.")
        if request.method == "POST" and not request.is_json:  # No form can send this type.
            abort(415, "Send application/json.")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers["Content-Security-Policy"] = _POLICY.format(g.nonce)
        return response
