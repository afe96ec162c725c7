#include "os/error.hpp"

#include <system_error>

namespace furrow {

SystemError::SystemError(const std::string& action, int number)
    : Error(action + ": " + std::generic_category().message(number)), number_(number) {}

}  // namespace furrow
