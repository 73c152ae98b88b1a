#pragma once

#include "base/output.h"

/*
 * Appends the readable form of a C++ or Rust name: with parameters, so that overloads stay apart,
 * and without a return type or Rust's hash. Returns false, and appends nothing, for any other name.
 */
bool demangle(struct output *out, const char *name);
