#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {

int run_rotate(Arguments arguments) {
    SessionChoice choice;
    Options options("rotate",
                    "Move what is recorded so far to an archive, which is yours to read, move or delete.");
    choice.add_operand(options);
    add_no_wait_option(options);
    options.parse(arguments);
    session::Control control = choice.open();
    const session::Reply reply = control.rotate();
    if (invocation.is_lttng()) say("Waiting for rotation to complete...");
    say("Trace chunk archive for session {} is now readable at {}", control.entry().name, reply.folder);
    return 0;
}

int run_enable_rotation(Arguments arguments) {
    SessionChoice choice;
    std::optional<std::string> timer;
    std::optional<std::string> size;
    Options options("enable-rotation", "Rotate a session by itself.",
                    "  furrow enable-rotation --timer 1h --size 1G");
    options.value("--timer", "TIME", timer, "After this long: microseconds, or with ms, s, m or h");
    options.value("--size", "SIZE", size, "When the current chunk has reached this size");
    choice.add_option(options);
    options.parse(arguments);
    if (!timer && !size) throw UsageError("give --timer, --size or both");
    const session::RotationSchedule schedule{timer ? text::parse_microseconds(*timer, "--timer") : 0,
                                             size ? text::parse_size(*size, "--size") : 0};
    if (timer && schedule.microseconds < 1000) throw UsageError("--timer: the shortest period is 1ms");
    if (size && schedule.bytes == 0) throw UsageError("--size: it cannot be 0");

    session::Control control = choice.open();
    Changes changes(control);
    changes.editor.enable_rotation(schedule);
    const std::string& name = control.entry().name;
    if (timer)
        changes.note(
            fmt::format("Enabled periodic rotations every {} us on session {}", schedule.microseconds, name));
    if (size)
        changes.note(fmt::format("Enabled size-based rotations every {} bytes written on session {}",
                                 schedule.bytes, name));
    return changes.apply();
}

int run_disable_rotation(Arguments arguments) {
    SessionChoice choice;
    bool timer = false;
    bool size = false;
    Options options("disable-rotation", "End a session's rotation schedules.");
    options.flag("--timer", timer, "The one by time");
    options.flag("--size", size, "The one by size");
    choice.add_option(options);
    options.parse(arguments);
    if (!timer && !size) throw UsageError("give --timer, --size or both");

    session::Control control = choice.open();
    Changes changes(control);
    changes.editor.disable_rotation({timer, size});
    if (timer) changes.note("Disabled periodic rotation on session " + control.entry().name);
    if (size) changes.note("Disabled size-based rotation on session " + control.entry().name);
    return changes.apply();
}

}  // namespace furrow::cli
