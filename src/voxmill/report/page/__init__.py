"""The report as one HTML page, which needs no other file, no network and no script."""

from voxmill.report.page.document import render_page

__all__ = ["render_page"]
