#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>

// The tools report failure with these exceptions. Their text is ready to be shown to a user.
namespace furrow {

/// What went wrong, for callers that do more than show the text. It decides a command's exit status, and the
/// number that liblttng-ctl returns.
enum class ErrorCode {
    failure,
    no_permission,
    no_such_session,
    session_exists,
    never_started,
    not_recording,
    no_channels,
    no_such_channel,
    channel_name_needed,
    other_buffer_scheme,
    other_domain,
    no_such_rule,
    cannot_rotate,
    schedule_exists,
    no_such_schedule,
    takes_no_snapshots,
    snapshot_output_exists,
    file_exists,
    not_saved,
    invalid_file,
    trigger_exists,
    no_such_trigger,
    // From here on the call itself is wrong.
    usage,
    unknown_command,
    invalid_channel_name,
    no_such_user,
    no_such_group,
};

/// The work could not be done.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& text, ErrorCode code = ErrorCode::failure)
        : std::runtime_error(text), code_(code) {}
    ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

/// The call itself is wrong.
class UsageError : public Error {
public:
    explicit UsageError(const std::string& text, ErrorCode code = ErrorCode::usage) : Error(text, code) {}
};

/// A system call failed. The text is "<action>: <strerror>".
class SystemError : public Error {
public:
    explicit SystemError(const std::string& action, int number = errno);
    int number() const noexcept { return number_; }

private:
    int number_;
};

}  // namespace furrow
