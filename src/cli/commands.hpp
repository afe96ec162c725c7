#pragma once

#include "cli/options.hpp"

// One function per command, each in the file of its name. It gets the words after the command's name and
// returns the exit status, or throws one of the errors of os/error.hpp.
namespace furrow::cli {

int run_env(Arguments arguments);
int run_record(Arguments arguments);
int run_info(Arguments arguments);
int run_view(Arguments arguments);

}  // namespace furrow::cli
