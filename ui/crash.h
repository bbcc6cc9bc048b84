/* Ends the process after a crash or a timeout that util/base/guard.h detects. */
#pragma once

/*
 * From now on any crash restores the terminal. One that happens while an input file is being read also prints a message
 * that names the file, and the exit status is 1.
 */
void crash__install_handler(void);

/*
 * The shell must not regain the terminal while the pager or the workload still runs. So the handler executes prof
 * again, with this as argv[0], and main() calls crash__wait_for_child(), which returns the exit status.
 */
#define CRASH_WAITER_NAME "prof (waiting after a crash)"
int crash__wait_for_child(char **arguments);
