#include "cli/commands.hpp"
#include "cli/sessions/common.hpp"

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
        options.exclude("--discard", {"--overwrite"});
        options.flag("--buffers-uid", per_user_, "Buffers for each user (default)");
        options.flag("--buffers-pid", per_process_, "Buffers and a trace for each process");
        options.choice("--buffer-ownership", "OWNER", owner_, {"user", "process"},
                       "user or process: the same as those two");
        options.exclude("--buffers-uid", {"--buffers-pid", "--buffer-ownership"});
        options.exclude("--buffers-pid", {"--buffer-ownership"});
        constexpr const char* value_words[] = {"SIZE", "COUNT", "TIME", "TIME", "POLICY", "POLICY"};
        auto value = request_.values.begin();
        for (const session::ChannelAttribute& attribute : session::channel_attributes()) {
            options.number(attribute.option, value_words[static_cast<size_t>(attribute.unit)], *value++,
                           std::bind_front(&session::ChannelAttribute::parse, attribute), attribute.help);
        }
        options.choice("--output", "TYPE", output_, {"mmap"}, "mmap, which is the only one");
    }

    const session::ChannelRequest& request() {
        if (discards_ || overwrites_) request_.overwrite = overwrites_;
        if (per_user_ || per_process_ || owner_)
            request_.scheme = per_user_ || owner_ == 0U ? shm::Scheme::per_user : shm::Scheme::per_process;
        return request_;
    }

private:
    bool discards_ = false;
    bool overwrites_ = false;
    bool per_user_ = false;
    bool per_process_ = false;
    std::optional<size_t> owner_;
    std::optional<size_t> output_;
    session::ChannelRequest request_;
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

    control::Control control = choice.open();
    Changes changes(control);
    const xml::Element list = invocation.output.add("channels");
    for (const std::string& name : channels) {
        const bool is_new = changes.editor.enable_channel(name, attributes.request());
        xml::add_channel(list, *changes.editor.definition().find_channel(name), control.settings(), 0)
            .set("success", is_new);
        changes.note(is_new, fmt::format("Enabled channel {} of session {}", name, control.entry().name),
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
        changes.note(fmt::format("Disabled channel {} of session {}", name, control.entry().name));
    }
    return changes.apply();
}

}  // namespace furrow::cli
