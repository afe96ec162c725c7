#pragma once

#include "analysis/trackers/pass.hpp"
#include "ctf/reader/notice_printer.hpp"

namespace furrow::analysis {

/// Opens traces for a command and calls `work`, unless no trace could be read. Shows progress and warnings
/// meanwhile, and damage at the end; `work` must end the progress before it prints. Returns false if the
/// input was damaged.
bool with_pass(std::vector<std::filesystem::path> paths, PassOptions options, ctf::Messages messages,
               const std::function<void(Pass&, io::Progress&)>& work);

}  // namespace furrow::analysis
