import os
import shutil
import signal

import pytest
from hypothesis import settings
from support import make_clip

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A job that a shell starts in the background ignores SIGINT, and so would the runs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LADDER_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Five seconds of 640×360 at 24 frames a second, in two shots. Do not alter it."""
    return make_clip(tmp_path_factory.mktemp("clip") / "clip.mp4")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, through Playwright. One per module: its event loop would trouble other tests."""
    if not (program := shutil.which("chromium")):
        pytest.skip("needs the chromium program")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("LADDER_TESTS_MUST_RUN"):
        report.outcome = "failed"
    return report
