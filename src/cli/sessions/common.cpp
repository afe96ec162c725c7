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
        "/usr/bin/lttng), then 'furrow view KERNEL_TRACE OUR_TRACE' merges the two");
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
    add_domain_options(options, is_named_[0]);
    for (const session::DomainFacts& facts : session::logging_domains())
        options.flag(facts.options, is_named_.at(static_cast<size_t>(facts.domain)),
                     fmt::format("The records of {}", facts.title));
}

std::vector<session::Domain> DomainChoice::named() const {
    std::vector<session::Domain> domains;
    for (const session::DomainFacts& facts : session::all_domains()) {
        if (is_named_.at(static_cast<size_t>(facts.domain))) domains.push_back(facts.domain);
    }
    return domains;
}

session::Domain DomainChoice::only() const {
    const std::vector<session::Domain> domains = named();
    const auto option = [&](size_t place) {
        return domains[place] == session::Domain::user ? "userspace" : session::facts_of(domains[place]).name;
    };
    if (domains.size() > 1)
        throw UsageError(fmt::format("--{} and --{} exclude each other", option(0), option(1)));
    return domains.empty() ? session::Domain::user : domains[0];
}

std::optional<std::string> DomainChoice::channel(const std::optional<std::string>& named) const {
    if (only() == session::Domain::user) return named;
    const session::DomainFacts& facts = session::facts_of(only());
    // LTTng takes any name, and says nothing.
    if (named && *named != facts.channel)
        print_warning(fmt::format("the records of {} go to the channel {}, and not to {}", facts.title,
                                  facts.channel, *named));
    return facts.channel;
}

void add_domain_options(Options& options) {
    add_domain_options(options, ignored);
    for (const session::DomainFacts& facts : session::logging_domains()) {
        options.refuse(fmt::format("--{}", facts.name),
                       fmt::format("its records follow the trackers of user space, and go to its channel {}",
                                   facts.channel));
    }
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
    return relay::output_of_url(url);
}

int print_diagnostics(const control::Diagnostics& diagnostics) {
    for (const std::string& warning : diagnostics.warnings) print_warning(warning);
    for (const std::string& loss : diagnostics.losses) print_warning(loss);
    for (const std::string& failure : diagnostics.failures) print_error(failure);
    return diagnostics.failures.empty() ? 0 : 1;
}

}  // namespace furrow::cli
