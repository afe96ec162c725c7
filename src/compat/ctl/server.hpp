#pragma once

#include <string>

namespace furrow::ctl {

/// Does what a request of operations.hpp asks, and gives the reply. Throws if the bytes are no request.
std::string answer(const std::string& request);

}  // namespace furrow::ctl
