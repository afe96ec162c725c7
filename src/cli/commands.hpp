#pragma once

#include "cli/options.hpp"
#include "os/error.hpp"

namespace furrow::cli {

struct Command {
    enum Audience { both, furrow_only, nobody };

    std::string_view name;
    /// Gets the words after the command's name and returns the exit status, or throws one of the errors of
    /// os/error.hpp. One that is listed has no effect before Options::parse() has returned.
    int (*run)(Arguments);
    std::string_view summary;
    Audience listed_for = both;
    /// Of the part of the help that it starts.
    std::string_view heading = {};

    /// Under the name that the program was called by.
    bool is_listed() const;
};

std::span<const Command> all_commands();
/// Of those that are listed.
Words command_names();
/// Throws a UsageError if there is none of that name.
const Command& find_command(std::string_view name);

// Each is in the file of its name.
int run_help(Arguments arguments);
int run_version(Arguments arguments);
int run_manual(Arguments arguments);
int run_doctor(Arguments arguments);
int run_env(Arguments arguments);
int run_record(Arguments arguments);
int run_probes(Arguments arguments);
int run_info(Arguments arguments);
int run_report(Arguments arguments);
int run_export(Arguments arguments);
int run_view(Arguments arguments);
int run_query(Arguments arguments);
int run_diff(Arguments arguments);
int run_pack(Arguments arguments);
int run_unpack(Arguments arguments);

// These are in sessions/ and triggers/, with their opposites.
int run_create(Arguments arguments);
int run_destroy(Arguments arguments);
int run_start(Arguments arguments);
int run_stop(Arguments arguments);
int run_clear(Arguments arguments);
int run_set_session(Arguments arguments);
int run_status(Arguments arguments);
int run_list(Arguments arguments);
int run_top(Arguments arguments);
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
int run_add_map_channel(Arguments arguments);
int run_show_maps(Arguments arguments);
int run_export_maps(Arguments arguments);
int run_reclaim_memory(Arguments arguments);
int run_agent_server(Arguments arguments);
int run_supervise(Arguments arguments);
int run_collector(Arguments arguments);
int run_control(Arguments arguments);
int run_tidy_archives(Arguments arguments);

/// Whether the arguments of `furrow view` are those of lttng-view(1).
bool is_about_session(Arguments view_arguments);

}  // namespace furrow::cli
