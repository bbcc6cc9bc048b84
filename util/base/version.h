/* What `prof version` prints, recordings store and the package is numbered by. */
#pragma once

#define PROF_VERSION "0.1.0"
