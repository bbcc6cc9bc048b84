/* Files from the debuginfod servers that DEBUGINFOD_URLS names. Without that, nothing is asked of anyone. */
#pragma once

#include "util/event/build-id.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_INFO
};

/* Returns a descriptor, or a negative number. */
int debuginfod__fetch(const struct build_id *id, enum debuginfod_file kind);
/* Returns true if DEBUGINFOD_URLS names a server. */
bool debuginfod__is_configured(void);
