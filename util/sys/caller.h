/* The process that started prof, seen through wrappers such as sudo, time and timeout. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Returns false only if `file` was opened for this command alone, as a shell opens a pipe or a redirection. Returns
 * true if the caller has it open too, if the command is a whole session, as under sshd or cron, or if procfs cannot
 * tell.
 */
bool caller__may_share_file(const struct stat *file);
