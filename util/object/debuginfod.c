#include "util/object/debuginfod.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <pthread.h>

#include "util/base/file.h"
#include "util/base/notice.h"

#define LIBRARY "libdebuginfod.so.1"

/* The library brings in curl and TLS, which take longer to load than most reports take to run. */
static struct {
	typeof(debuginfod_begin) *begin;
	typeof(debuginfod_end) *end;
	typeof(debuginfod_find_debuginfo) *find[2];
} library;

bool debuginfod__is_configured(void)
{
	const char *servers = secure_getenv(DEBUGINFOD_URLS_ENV_VAR);

	return servers && servers[strspn(servers, " ")];
}

static void load_library(void)
{
	if (!debuginfod__is_configured())
		return;

	const char *home = secure_getenv("HOME");

	if (home && !access(home, F_OK) && !file__is_ours(home) && !secure_getenv(DEBUGINFOD_CACHE_PATH_ENV_VAR)) {
		notice__post(
			NOTICE_WARNING,
			"debuginfod is not asked, since its cache would be in another user's home. Use 'sudo -H'.");
		return;
	}

	void *handle = dlopen(LIBRARY, RTLD_NOW);

	if (!handle) {
		notice__post(NOTICE_WARNING, DEBUGINFOD_URLS_ENV_VAR " is set, but " LIBRARY " is not installed");
		return;
	}
	library.begin = dlsym(handle, "debuginfod_begin");
	library.end = dlsym(handle, "debuginfod_end");
	library.find[DEBUGINFOD_EXECUTABLE] = dlsym(handle, "debuginfod_find_executable");
	library.find[DEBUGINFOD_DEBUG_INFO] = dlsym(handle, "debuginfod_find_debuginfo");
}

int debuginfod__fetch(const struct build_id *id, enum debuginfod_file kind)
{
	static pthread_once_t is_loaded = PTHREAD_ONCE_INIT;

	pthread_once(&is_loaded, load_library);

	debuginfod_client *client = library.begin && id->size ? library.begin() : NULL;

	if (!client)
		return -1;

	int fd = library.find[kind](client, id->bytes, id->size, NULL);

	library.end(client);
	return fd;
}
