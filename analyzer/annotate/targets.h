#pragma once

#include "analyzer/annotate/listing.h"

/* Names what each row refers to, and links the jumps within the function. */
void name_targets(struct listing *listing);
