#include "builtin.h"
#include "ui/output.h"
#include "ui/stdio/findings.h"

static struct error *run(struct invocation *invocation)
{
	CLEANUP(finding_list__free) finding_list findings = { 0 };
	enum output_format format = FORMAT_TEXT;

	TRY(command__parse(invocation, (struct option[]){ OPTION_FORMAT(&format), OPTION_END }, NO_OPERANDS));
	output__set_quiet(true);
	checkup__run(&findings);
	invocation->status = findings.items[0].is_fine ? EXIT_SUCCESS : EXIT_FAILURE;
	return findings__print(&findings, format);
}

const struct command doctor_command = { "doctor", "Say what this machine lets you profile, and how to allow more", NULL,
					run };
