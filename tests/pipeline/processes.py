"""Pictures for the plug-in, and waiting for other processes."""

import time

import numpy as np
import psutil
import pytest

from tests.scenes import write_image


def blanks(folder, widths):
    for index, width in enumerate(widths):
        write_image(folder / f"{index:02}.png", np.zeros((8, width), np.uint8))
    return folder


def wait_until(condition):
    for _ in range(2400):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def have_ended(processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(has_ended, processes))
