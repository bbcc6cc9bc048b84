"""Runs a command on a pseudo-terminal."""

import fcntl
import os
import re
import select
import subprocess
import termios

from support import wait_until


class Terminal:
    def __init__(self, *command, **environment):
        self.master, self.slave = os.openpty()
        self.seen, self.matched = "", 0
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env={**os.environ, "TERM": "xterm", **environment},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 65536).decode(errors="replace")
        return self.seen

    def expect(self, pattern):
        """Waits for a match after the last one."""
        match = wait_until(lambda: re.compile(pattern).search(self.read(), self.matched), self.read)
        self.matched = match.end()
        return match

    def type(self, keys):
        os.write(self.master, keys.encode())

    def wait(self):
        def has_ended():
            status = self.process.poll()
            self.read()
            return status is not None

        wait_until(has_ended, self.read)
        return self.process.returncode

    def echoes(self):
        return bool(termios.tcgetattr(self.master)[3] & termios.ECHO)
