/* The --help texts, made from the tables of commands and options. */
#pragma once

#include "analyzer/cli/command.h"

void write_overview(struct output *out);
void write_command_help(struct output *out, const struct command *command);

struct shown_option {
	const char *title; /* of its group */
	const struct option_spec *spec;
	char letter; /* 0 if it has none, or an earlier option took it */
};
typedef VECTOR(struct shown_option) shown_options;

/* A command's options, less the aliases and those that one of its own replaces. */
shown_options list_shown_options(const struct command *command);
