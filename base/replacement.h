/* A file that is written beside its final name and renamed over it when it is whole. */
#pragma once

#include "base/error.h"

struct replacement;

/* Follows a symbolic link, and keeps the old file's mode. A device or FIFO is opened in place. */
MUST_USE struct error *replacement_begin(const char *path, struct replacement **result);
int replacement_descriptor(const struct replacement *file);
/* Both of these free `file`. */
MUST_USE struct error *replacement_commit(struct replacement *file);
void replacement_abandon(struct replacement *file);

/* Removes the temporary files of a program that is about to die. Safe in a signal handler. */
void replacement_remove_unfinished(void);
