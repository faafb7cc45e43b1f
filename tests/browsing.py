"""What the tests of the web page share."""

import shutil

import pytest

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_browser = pytest.mark.skipif(not BROWSER, reason="the web page's tests need Chromium or Chrome on PATH")


def say(page, text):
    page.locator(".composer input").fill(text)
    page.locator(".composer .primary").click()
    return page.locator(".reply").last


def press(page, label):
    page.get_by_role("button", name=label, exact=True).last.click()
