/* Chooses between standard input and perf.data, for a command that was given no path. */
#pragma once

/*
 * Returns DATA_STANDARD_STREAM if standard input holds a recording, or was redirected for this command alone. Otherwise
 * returns DATA_DEFAULT_PATH, with a notice unless standard input is a device or closed. Consumes no input.
 */
const char *default_input__choose_path(void);
