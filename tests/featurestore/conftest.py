import errno
import os

import pytest

from tests.featurestore.sample import new_store


@pytest.fixture
def store(tmp_path):
    """A store with the corpora `clips` and `other`, the sample tables declared and nothing in them."""
    return new_store(tmp_path / "store", "clips", "other")


@pytest.fixture
def read_only(monkeypatch):
    """Call it with a folder to refuse every change below it. File modes would not stop root."""

    def protect(folder):
        def guard(name, writes=lambda *args: True):
            real = getattr(os, name)

            def guarded(*args, **kwargs):
                if any(str(arg).startswith(str(folder)) for arg in args) and writes(*args):
                    raise OSError(errno.EROFS, os.strerror(errno.EROFS))
                return real(*args, **kwargs)

            monkeypatch.setattr(os, name, guarded)

        for name in ("mkdir", "link", "rename", "replace", "unlink", "rmdir"):
            guard(name)
        guard("open", lambda path, flags, *rest: flags & (os.O_WRONLY | os.O_RDWR))

    return protect
