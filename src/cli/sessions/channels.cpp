#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"
#include "session/model/definition.hpp"
#include "text/quantity.hpp"

namespace furrow::cli {
namespace {

using Word = std::optional<std::string>;

std::vector<std::string> channels_named(const Word& names) {
    if (!names) throw UsageError("name a channel");
    return session::split_patterns(*names, "CHANNEL");
}

class ChannelOptions {
public:
    void add_to(Options& options) {
        options.flag("--discard", discards_, "Drop and count new events while a buffer is full (default)");
        options.flag("--overwrite", overwrites_, "Replace the oldest events (default with --snapshot)");
        options.value("--blocking-timeout", "TIME", patience_,
                      "Make programs wait this long for room, or inf");
        options.value("--subbuf-size", "SIZE", size_, "Default: 4M");
        options.value("--num-subbuf", "COUNT", count_, "For each CPU; default: 4");
        options.flag("--buffers-uid", per_user_, "Buffers for each user (default)");
        options.flag("--buffers-pid", per_process_, "Buffers and a trace for each process");
        options.value("--switch-timer", "TIME", switch_timer_, "Write events out at least this often");
        options.value("--read-timer", "TIME", read_timer_,
                      "The same, and programs make no call to wake the collector");
        options.value("--monitor-timer", "TIME", monitor_timer_,
                      "Check the rotation schedule at least this often");
        options.value("-C,--tracefile-size", "SIZE", file_size_, "Split each stream into files of this size");
        options.value("-W,--tracefile-count", "COUNT", file_count_, "Keep only this many of them");
        options.choice("--output", "TYPE", output_, {"mmap"}, "mmap, which is the only one");
    }

    session::ChannelWishes wishes() const {
        if (discards_ && overwrites_) throw UsageError("--discard and --overwrite exclude each other");
        if (per_user_ && per_process_) throw UsageError("--buffers-uid and --buffers-pid exclude each other");
        const auto number = [](const Word& word, const char* option, auto parse) {
            return word ? std::optional<uint64_t>(parse(*word, option)) : std::nullopt;
        };
        const auto count = [](std::string_view text, const char* option) {
            return text::parse_count(text, option);
        };
        const auto patience = [](std::string_view text, const char* option) {
            return text == "inf" ? shm::wait_forever
                                 : text::parse_microseconds(text, option) * os::microsecond;
        };
        session::ChannelWishes wishes{
            .subbuffer_size = number(size_, "--subbuf-size", text::parse_size),
            .subbuffer_count = number(count_, "--num-subbuf", count),
            .patience = number(patience_, "--blocking-timeout", patience),
            .switch_timer = number(switch_timer_, "--switch-timer", text::parse_microseconds),
            .read_timer = number(read_timer_, "--read-timer", text::parse_microseconds),
            .monitor_timer = number(monitor_timer_, "--monitor-timer", text::parse_microseconds),
            .file_size = number(file_size_, "--tracefile-size", text::parse_size),
            .file_count = number(file_count_, "--tracefile-count", count)};
        if (discards_ || overwrites_) wishes.overwrite = overwrites_;
        if (per_user_ || per_process_)
            wishes.scheme = per_user_ ? shm::Scheme::per_user : shm::Scheme::per_process;
        return wishes;
    }

private:
    bool discards_ = false;
    bool overwrites_ = false;
    bool per_user_ = false;
    bool per_process_ = false;
    Word patience_, size_, count_, switch_timer_, read_timer_, monitor_timer_, file_size_, file_count_;
    std::optional<size_t> output_;
};

}  // namespace

int run_enable_channel(Arguments arguments) {
    SessionChoice choice;
    ChannelOptions attributes;
    Word names;
    Options options("enable-channel",
                    "Create a channel, at any time, or enable one that is disabled. A TIME is in "
                    "microseconds, or ends in ms, s, m or h.",
                    "  furrow enable-channel exact --subbuf-size 16M --blocking-timeout inf\n"
                    "  furrow enable-channel capped --tracefile-size 100M --tracefile-count 10");
    options.operand("CHANNEL", names, "One name, or several with commas", choice.channels());
    choice.add_option(options);
    add_domain_options(options);
    attributes.add_to(options);
    options.parse(arguments);
    const std::vector<std::string> channels = channels_named(names);
    const session::ChannelWishes wishes = attributes.wishes();

    control::Control control = choice.open();
    Changes changes(control);
    const xml::Element list = invocation.output.add("channels");
    for (const std::string& name : channels) {
        const bool is_new = changes.editor.enable_channel(name, wishes);
        xml::add_channel(list, *changes.editor.definition().find_channel(name), control.settings(), 0)
            .set("success", is_new);
        changes.note(is_new, fmt::format("ust channel {} enabled for session {}", name, control.entry().name),
                     "the channel " + name + " exists already");
    }
    return changes.apply();
}

int run_disable_channel(Arguments arguments) {
    SessionChoice choice;
    Word names;
    Options options("disable-channel", "Stop recording into channels, until they are enabled again.",
                    "  furrow disable-channel channel0");
    options.operand("CHANNEL", names, "One name, or several with commas", choice.channels());
    choice.add_option(options);
    add_domain_options(options);
    options.parse(arguments);
    const std::vector<std::string> channels = channels_named(names);

    control::Control control = choice.open();
    Changes changes(control);
    const xml::Element list = invocation.output.add("channels");
    for (const std::string& name : channels) {
        changes.editor.disable_channel(name);
        list.add("channel").set("name", name).set("enabled", false).set("success", true);
        changes.note(fmt::format("ust channel {} disabled for session {}", name, control.entry().name));
    }
    return changes.apply();
}

}  // namespace furrow::cli
