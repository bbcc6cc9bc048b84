#include "util/base/near-names.h"
#include "util/base/text.h"

#define LETTERS_A_MISTAKE 4
#define MAX_MISTAKES 3

static void forget(struct near_names *near)
{
	while (near->count)
		free(near->names[--near->count]);
}

void near_names__offer(struct near_names *near, const char *name)
{
	size_t length = strlen(near->typed), most = MIN(length / LETTERS_A_MISTAKE + 1, MAX_MISTAKES);
	size_t distance = length > MAX_MISTAKES + strlen(name) ? SIZE_MAX : text__distance(near->typed, name);

	if (distance > most && length > 2 && strcasestr(name, near->typed))
		distance = most;
	if (distance > (near->count ? near->distance : most))
		return;
	if (distance < near->distance)
		forget(near);
	near->distance = distance;
	for (size_t i = 0; i < near->count; i++) {
		if (text__equal(near->names[i], name))
			return;
	}
	if (near->count < MAX_NEAR_NAMES)
		near->names[near->count++] = memory__copy_string(name);
}

struct error *near_names__advise(struct near_names *near, struct error *error, const char *otherwise)
{
	AUTO_BUFFER(list);

	for (size_t i = 0; i < near->count; i++)
		buffer__format(&list, "%s'%s'", !i ? "" : i + 1 < near->count ? ", " : " or ", near->names[i]);
	forget(near);
	return list.count ? error__advise(error, "Did you mean %s?", buffer__text(&list))
			  : error__advise(error, "%s", otherwise);
}
