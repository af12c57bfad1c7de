"""Open a local page in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files"),
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
)


def run_page(folder, body, script):
    """What the script, an expression, gives once the body has loaded; and what the browser logged to its console."""
    page = folder / "probe.html"
    page.write_text(
        f"{body}<pre></pre><script>onload = () => "
        f"{{ document.querySelector('pre').textContent = JSON.stringify({script}) }}</script>"
    )
    command = ["chromium", *_FLAGS, f"--user-data-dir={folder / 'profile'}", "--enable-logging=stderr", "--dump-dom"]
    done = subprocess.run([*command, page.as_uri()], capture_output=True, text=True, timeout=300, check=True)
    result = re.search("<pre>(.*?)</pre>", done.stdout, re.DOTALL)[1]
    return json.loads(html.unescape(result)), [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
