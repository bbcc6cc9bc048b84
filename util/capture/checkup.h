/* What this machine lets this user do, found out by trying. */
#pragma once

#include "util/base/vector.h"

struct finding {
	const char *topic;
	bool is_fine;
	char *detail; /* if it is not fine, the cause and the remedy */
};

typedef VECTOR(struct finding) finding_list;

/* The first finding is whether anything can be sampled. */
void checkup__run(finding_list *findings);
void finding_list__free(finding_list *findings);
