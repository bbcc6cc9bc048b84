/* Tells the loader which objects the merge will ask about, so that they are read while samples are still folded. */
#pragma once

#include "util/hist/fold.h"

/* Looks at what the worker has added since the last time. */
void foresight__want_objects(struct fold *fold, struct fold_worker *worker);
