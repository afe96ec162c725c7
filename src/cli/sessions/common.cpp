#include "cli/sessions/common.hpp"

#include "text/printable.hpp"

namespace furrow::cli {
namespace {

constexpr const char* no_relay = "Furrow writes traces to local folders only";

/// For options that change nothing.
bool ignored;

}  // namespace

void SessionChoice::add_option(Options& options) {
    options.value("-s,--session", "SESSION", name_, "Default: the current session");
}

void SessionChoice::add_operand(Options& options) {
    options.operand("SESSION", name_, "Default: the current session");
}

int Changes::apply() {
    print_findings(control_.apply(editor));
    for (const std::string& line : lines_) print_text(line);
    for (const std::string& repeat : repeats_) print_warning(repeat);
    return repeats_.empty() ? 0 : nothing_to_do;
}

void add_domain_options(Options& options, bool& is_user_space) {
    options.flag("-u,--userspace", is_user_space, "The user-space domain, which is the only one");
    options.refuse(
        "-k,--kernel,--syscall,--probe,--function,--userspace-probe,--buffers-global",
        "Furrow traces user space only. Record the kernel with LTTng's kernel tracer (lttng-modules and "
        "LTTng's own lttng), then 'furrow view KERNEL_TRACE OUR_TRACE' merges the two");
    options.refuse("-j,--jul,-l,--log4j,--python", "Furrow has no agent for that logging framework");
}

void add_domain_options(Options& options) { add_domain_options(options, ignored); }

void refuse_network_options(Options& options) {
    options.refuse("-C,--ctrl-url,-D,--data-url,--live", no_relay);
}

void add_no_wait_option(Options& options) {
    options.flag("-n,--no-wait", ignored, "Allowed to return early; it never needs to");
}

std::filesystem::path folder_of_url(const std::string& url) {
    constexpr std::string_view local = "file://";
    if (url.starts_with("file:///")) return url.substr(local.size());
    if (url.starts_with(local)) throw UsageError(text::in_quotes(url) + " must hold an absolute path");
    if (url.find("://") != std::string::npos)
        throw UsageError(text::in_quotes(url) + " is not supported: " + no_relay);
    if (url.empty()) throw UsageError("the name of the output folder is empty");
    return std::filesystem::absolute(url);
}

int print_findings(const session::Findings& findings) {
    for (const std::string& warning : findings.warnings) print_warning(warning);
    for (const std::string& loss : findings.losses) print_warning(loss);
    for (const std::string& failure : findings.failures) print_error(failure);
    return findings.failures.empty() ? 0 : 1;
}

}  // namespace furrow::cli
