#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>

// The tools report failure with these exceptions. Their text is ready to be shown to a user.
namespace furrow {

/// The work could not be done. A command that ends with it exits with status 1.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The call itself is wrong. A command that ends with it exits with status 2.
class UsageError : public Error {
public:
    using Error::Error;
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
