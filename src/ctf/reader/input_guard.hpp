#pragma once

#include "ctf/reader/catalog.hpp"

namespace furrow::ctf {

/// Throws a UsageError if `output`, the value of `option`, is one of the files that are being read.
void refuse_to_overwrite(const Catalog& input, std::string_view option,
                         const std::optional<std::string>& output);

}  // namespace furrow::ctf
