"""A shell in a tmux server of its own, driven by keys and read by its screen."""

import os
import re

from support import PROF, run, wait_until


class Tmux:
    def __init__(self, socket, width=100, height=24):
        self.socket = socket
        # The shell outlives its test by a moment, and must not save a history in a home that is being removed.
        shell = f"env HISTFILE= PS1='ready> ' PATH={os.path.dirname(PROF)}:$PATH LC_ALL=C.UTF-8 bash --norc"
        self.run("-f", "/dev/null", "new-session", "-d", "-x", width, "-y", height, shell)
        self.expect("ready>")

    def run(self, *arguments):
        return run("tmux", "-u", "-S", self.socket, *arguments).out

    def start(self, command, pattern):
        self.run("send-keys", "-l", f"clear; {command}\n")
        return self.expect(pattern)

    def press(self, keys, pattern=None, absent=None):
        self.run("send-keys", *keys.split())
        return self.expect(pattern or "", absent)

    def screen(self, *options):
        return self.run("capture-pane", "-p", *options)

    def wait_until(self, holds):
        wait_until(holds, self.screen)

    def expect(self, pattern, absent=None):
        """Waits for a screen that matches `pattern`, and not `absent`."""

        def matches():
            self.seen = self.screen()
            return re.search(pattern, self.seen, re.M) and not (absent and re.search(absent, self.seen, re.M))

        self.wait_until(matches)
        return self.seen

    def selected(self):
        """The row in reverse video. The heading's sort column is too, so it is left out."""
        lines = [line for line in self.screen("-e").splitlines() if re.match(r"(\033\[[\d;]*m)*\033\[7m", line)]
        return re.sub(r"\033\[[\d;]*m", "", lines[-1]) if lines else ""

    def expect_sane(self):
        self.wait_until(
            lambda: self.run("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}") == "010\n"
        )
        self.start("stty -a | grep -ow -e -echo -e -icanon -e icanon", "^icanon\nready>")
