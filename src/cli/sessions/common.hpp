#pragma once

#include "cli/invocation.hpp"
#include "cli/messages.hpp"
#include "cli/options.hpp"
#include "compat/xml/machine_interface.hpp"
#include "control/control.hpp"

// The options and the output that the session commands share.
namespace furrow::cli {

/// lttng(1)'s exit status for a change that had been made already.
inline constexpr int nothing_to_do = 4;

/// The session that a command is about: the one that it names, or the current one.
class SessionChoice {
public:
    /// With -s.
    void add_option(Options& options);
    void add_operand(Options& options);

    /// For completions.
    Completer channels() const;
    Completer rules() const;

    bool is_named() const { return name_.has_value(); }
    session::SessionEntry find() const { return session::find_session(name_); }
    control::Control open() const { return control::Control(find()); }

private:
    std::optional<std::string> name_;
};

/// Edits that take effect together, or not at all, and are told only once they have.
class Changes {
public:
    explicit Changes(control::Control& control) : editor(control.edit()), control_(control) {}

    void note(std::string line) { lines_.push_back(std::move(line)); }
    void note(bool is_new, std::string line, std::string warning) {
        (is_new ? lines_ : repeats_).push_back(std::move(is_new ? line : warning));
    }

    /// Returns the exit status.
    int apply();

    session::Editor editor;

private:
    control::Control& control_;
    std::vector<std::string> lines_;
    std::vector<std::string> repeats_;
};

/// For the commands that have the domains of loggers too.
class DomainChoice {
public:
    /// Refuses the kernel's.
    void add_to(Options& options);

    /// All that are named.
    std::vector<session::Domain> named() const;
    /// User space by default. Throws a UsageError if several are named.
    session::Domain only() const;
    /// The one that the user has named, unless the domain has its own.
    std::optional<std::string> channel(const std::optional<std::string>& named) const;

private:
    /// Indexed by session::Domain.
    std::array<bool, 5> is_named_{};
};

/// Takes -u, and refuses LTTng's other domains.
void add_domain_options(Options& options);
/// LTTng's commands can return before their work is done. Ours take moments, so they wait in any case.
void add_no_wait_option(Options& options);

/// An absolute folder from a folder's name or a file:// URL; a relay's URL in full.
std::string output_of_url(const std::string& url);

/// The other way to name a relay: by a URL for each of its ports.
class RelayOptions {
public:
    void add_to(Options& options);
    std::optional<std::string> output() const;

private:
    std::optional<std::string> control_;
    std::optional<std::string> data_;
};

/// Returns the exit status: 1 if part of the trace could not be written.
int print_diagnostics(const control::Diagnostics& diagnostics);

}  // namespace furrow::cli
