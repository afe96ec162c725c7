#include "cli/commands.hpp"
#include "cli/parsed_messages.hpp"
#include "cli/sessions/common.hpp"
#include "cli/sessions/listings.hpp"
#include "compat/xml/vocabulary.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

void tell_machine(const control::Control& control, session::RotationSchedule changed) {
    const xml::Element results =
        invocation.output.add("rotation_schedule_results").set("session_name", control.entry().name);
    for (const session::RotationSchedule one :
         {session::RotationSchedule{changed.microseconds, 0}, {0, changed.bytes}}) {
        if (one.microseconds == 0 && one.bytes == 0) continue;
        const xml::Element result = results.add("rotation_schedule_result");
        xml::describe_schedule(result.add("rotation_schedule"), one);
        result.set("success", true);
    }
}

void change_policy(const control::Control& control, Changes& changes, session::ArchivePolicy policy) {
    control.require_owner("decide what becomes of its chunks");
    changes.editor.set_archive_policy(policy);
    changes.note("Session " + control.entry().name + " now keeps " + describe(policy));
}

}  // namespace

int run_rotate(Arguments arguments) {
    SessionChoice choice;
    Options options("rotate",
                    "Move what is recorded so far to an archive, which is yours to read, move or delete.",
                    "  furrow rotate web");
    choice.add_operand(options);
    add_no_wait_option(options);
    options.parse(arguments);
    control::Control control = choice.open();
    const control::Reply reply = control.rotate();
    xml::add_location(
        invocation.output.add("rotation").set("session_name", control.entry().name).set("state", "COMPLETED"),
        reply.folder);
    say(parsed::archive_folder, control.entry().name, reply.folder);
    return 0;
}

int run_enable_rotation(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> timer;
    std::optional<std::string> size;
    Options options("enable-rotation", "Rotate a session by itself.",
                    "  furrow enable-rotation --timer 1h --size 1G --keep 48 --pack");
    options.value("--timer", "TIME", timer, "After this long: microseconds, or with ms, s, m or h");
    options.value("--size", "SIZE", size, "When the current chunk has reached this size");
    std::optional<std::string> count, total_size;
    bool packs = false;
    options.value("--keep", "N", count, "Delete all finished chunks but the latest N");
    options.value("--keep-size", "SIZE", total_size,
                  "Delete the oldest finished chunks while they take more than this");
    options.flag("--pack", packs, "Replace each finished chunk with a packed trace");
    choice.add_option(options);
    options.parse(arguments);
    if (!timer && !size && !count && !total_size && !packs)
        throw UsageError("give --timer, --size, --keep, --keep-size or --pack");
    const session::RotationSchedule schedule{timer ? text::parse_microseconds(*timer, "--timer") : 0,
                                             size ? text::parse_size(*size, "--size") : 0};
    if (timer && schedule.microseconds < 1000) throw UsageError("--timer: the shortest period is 1ms");
    if (size && schedule.bytes == 0) throw UsageError("--size: it cannot be 0");

    control::Control control = choice.open();
    Changes changes(control);
    changes.editor.enable_rotation(schedule);
    session::ArchivePolicy policy = control.definition().archives;
    if (count && (policy.max_count = text::parse_count(*count, "--keep")) == 0)
        throw UsageError("--keep: it cannot be 0");
    if (total_size && (policy.max_bytes = text::parse_size(*total_size, "--keep-size")) == 0)
        throw UsageError("--keep-size: it cannot be 0");
    policy.packs |= packs;
    if (count || total_size || packs) change_policy(control, changes, policy);
    tell_machine(control, schedule);
    const std::string& name = control.entry().name;
    if (timer) changes.note(fmt::format("Session {} now rotates every {} us", name, schedule.microseconds));
    if (size) changes.note(fmt::format("Session {} now rotates every {} bytes", name, schedule.bytes));
    return changes.apply();
}

int run_disable_rotation(Arguments arguments) {
    SessionChoice choice;
    bool timer = false;
    bool size = false;
    Options options("disable-rotation", "End a session's rotation schedules.",
                    "  furrow enable-rotation --timer 1h\n  furrow disable-rotation --timer");
    options.flag("--timer", timer, "The one by time");
    options.flag("--size", size, "The one by size");
    bool count = false, total_size = false, packs = false;
    options.flag("--keep", count, "The limit on the number of chunks");
    options.flag("--keep-size", total_size, "The limit on their size");
    options.flag("--pack", packs, "The packing");
    choice.add_option(options);
    options.parse(arguments);
    if (!timer && !size && !count && !total_size && !packs)
        throw UsageError("give --timer, --size, --keep, --keep-size or --pack");

    control::Control control = choice.open();
    Changes changes(control);
    changes.editor.disable_rotation({timer, size});
    if (const session::ArchivePolicy old = control.definition().archives; count || total_size || packs)
        change_policy(control, changes,
                      {count ? 0 : old.max_count, total_size ? 0 : old.max_bytes, old.packs && !packs});
    const session::RotationSchedule former = control.definition().rotation;
    tell_machine(control, {timer ? former.microseconds : 0, size ? former.bytes : 0});
    if (timer) changes.note("Session " + control.entry().name + " no longer rotates by time");
    if (size) changes.note("Session " + control.entry().name + " no longer rotates by size");
    return changes.apply();
}

}  // namespace furrow::cli
