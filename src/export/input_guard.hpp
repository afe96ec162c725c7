#pragma once

#include "ctf/reader/catalog.hpp"

namespace furrow::exports {

/// Throws a UsageError if `output`, the value of `option`, is one of the files that are being read.
void refuse_to_overwrite(const ctf::Catalog& input, std::string_view option,
                         const std::optional<std::string>& output);

}  // namespace furrow::exports
