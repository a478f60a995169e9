"""Stopping a command at a chosen one of its changes to the file system."""

import errno
import os
import signal
import sys
import traceback

from paracrawl_builder.commands.main import main

_CHANGES = ("os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir")
_NOT_REACHED = 99


def kill():
    os.killpg(0, signal.SIGKILL)


def ctrl_c():
    raise KeyboardInterrupt


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def run_stopped(words, number, stop, is_watched):
    """Calls `stop` before that change to a watched path. False if the command made fewer changes."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (_NOT_REACHED, 0, -signal.SIGKILL), "the command ended with a traceback"
        return status != _NOT_REACHED
    os.setsid()
    driver, changes = os.getpid(), 0

    def count(event, arguments):
        nonlocal changes
        is_change = event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        paths = [str(each) for each in arguments[:2] if ".partial/" not in str(each) or ".scratch" not in str(each)]
        if is_change and os.getpid() == driver and any(map(is_watched, paths)):
            changes += 1
            if changes == number + 1:
                stop()

    status = 0
    try:
        sys.addaudithook(count)
        main([str(word) for word in words])
    except SystemExit:
        pass
    except BaseException:
        traceback.print_exc()
        status = 1
    os._exit(status or (_NOT_REACHED if changes <= number else 0))
