/* Writes pprof, our stored form: all of the model but its moments. The caller sees to gzip. */
#pragma once

#include "base/output.h"
#include "formats/profile/profile.h"

void pprof_write(struct output *out, const struct profile *profile, unsigned jobs);
