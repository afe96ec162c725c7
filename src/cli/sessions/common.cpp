#include "cli/sessions/common.hpp"

#include "cli/completers.hpp"
#include "compat/xml/saved_session.hpp"
#include "relay/address.hpp"

namespace furrow::cli {
namespace {

/// For options that change nothing.
bool ignored;

void add_domain_options(Options& options, bool& is_user_space) {
    options.flag("-u,--userspace", is_user_space, "The user-space domain, which is the default");
    options.refuse(
        "-k,--kernel,--syscall,--probe,--function,--userspace-probe,--buffers-global",
        "Furrow traces user space only. Record the kernel with LTTng's kernel tracer (lttng-modules and "
        "'env -u LD_LIBRARY_PATH /usr/bin/lttng'), then 'furrow view KERNEL_TRACE OUR_TRACE' merges the two");
    options.refuse("-j,--jul,-l,--log4j", "Furrow has no agent for that logging framework");
}

}  // namespace

void SessionChoice::add_option(Options& options) {
    options.value("-s,--session", "SESSION", name_, "Default: the current session", completers::sessions);
}

void SessionChoice::add_operand(Options& options) {
    options.operand("SESSION", name_, "Default: the current session", completers::sessions);
}

Completer SessionChoice::channels() const {
    return [this] { return completers::channels(name_); };
}

Completer SessionChoice::rules() const {
    return [this] { return completers::rules(name_); };
}

int Changes::apply() {
    print_diagnostics(control_.apply(editor));
    for (const std::string& line : lines_) print_text(line);
    for (const std::string& repeat : repeats_) print_warning(repeat);
    return repeats_.empty() ? 0 : nothing_to_do;
}

void DomainChoice::add_to(Options& options) {
    add_domain_options(options, is_user_space_);
    options.flag("-p,--python", is_python_, "The Python domain, whose events are log records");
    options.exclude("--userspace", {"--python"});
}

std::optional<std::string> DomainChoice::channel(const std::optional<std::string>& named) const {
    if (!is_python()) return named;
    // LTTng takes any name, and says nothing.
    if (named && *named != session::python_channel_name)
        print_warning(fmt::format("Python's records go to the channel {}, and not to {}",
                                  session::python_channel_name, *named));
    return session::python_channel_name;
}

void add_domain_options(Options& options) {
    add_domain_options(options, ignored);
    options.refuse("--python",
                   fmt::format("Python's records follow the trackers of user space, and go to its channel {}",
                               session::python_channel_name));
}

void RelayOptions::add_to(Options& options) {
    options.value("-C,--ctrl-url", "URL", control_, "A relay's control port, as tcp://HOST[:PORT][/PATH]");
    options.value("-D,--data-url", "URL", data_, "Its data port, as tcp://HOST[:PORT]");
}

std::optional<std::string> RelayOptions::output() const {
    if (!control_ && !data_) return std::nullopt;
    if (!control_ || !data_) throw UsageError("--ctrl-url and --data-url need each other");
    return relay::Address::from_urls(*control_, *data_).url();
}

void add_no_wait_option(Options& options) {
    options.flag("-n,--no-wait", ignored, "Allowed to return early; it never needs to");
}

std::string output_of_url(const std::string& url) {
    if (url.empty()) throw UsageError("the name of the output folder is empty");
    return xml::output_of_url(url);
}

int print_diagnostics(const control::Diagnostics& diagnostics) {
    for (const std::string& warning : diagnostics.warnings) print_warning(warning);
    for (const std::string& loss : diagnostics.losses) print_warning(loss);
    for (const std::string& failure : diagnostics.failures) print_error(failure);
    return diagnostics.failures.empty() ? 0 : 1;
}

}  // namespace furrow::cli
