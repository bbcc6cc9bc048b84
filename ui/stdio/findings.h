/* What `doctor` has found, as text, JSON or CSV. */
#pragma once

#include "ui/export/export.h"
#include "util/capture/checkup.h"

MUST_CHECK struct error *findings__print(const finding_list *findings, enum output_format format);
