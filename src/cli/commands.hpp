#pragma once

#include "cli/options.hpp"

// One function per command, each in the file of its name. It gets the words after the command's name and
// returns the exit status, or throws one of the errors of os/error.hpp.
namespace furrow::cli {

int run_env(Arguments arguments);
int run_record(Arguments arguments);
int run_info(Arguments arguments);
int run_report(Arguments arguments);
int run_export(Arguments arguments);
int run_view(Arguments arguments);

// These are in sessions/, with their opposites.
int run_create(Arguments arguments);
int run_destroy(Arguments arguments);
int run_start(Arguments arguments);
int run_stop(Arguments arguments);
int run_clear(Arguments arguments);
int run_set_session(Arguments arguments);
int run_status(Arguments arguments);
int run_list(Arguments arguments);
int run_regenerate(Arguments arguments);
int run_enable_event(Arguments arguments);
int run_disable_event(Arguments arguments);
int run_enable_channel(Arguments arguments);
int run_disable_channel(Arguments arguments);
int run_add_context(Arguments arguments);
int run_track(Arguments arguments);
int run_untrack(Arguments arguments);
int run_snapshot(Arguments arguments);
int run_rotate(Arguments arguments);
int run_enable_rotation(Arguments arguments);
int run_disable_rotation(Arguments arguments);
int run_save(Arguments arguments);
int run_load(Arguments arguments);
int run_view_session(Arguments arguments);
int run_recover(Arguments arguments);
int run_add_trigger(Arguments arguments);
int run_list_triggers(Arguments arguments);
int run_remove_trigger(Arguments arguments);
int run_notifications(Arguments arguments);
int run_supervise(Arguments arguments);
int run_collector(Arguments arguments);
int run_control(Arguments arguments);

/// Whether the arguments of `furrow view` are those of lttng-view(1).
bool is_about_session(Arguments view_arguments);

}  // namespace furrow::cli
