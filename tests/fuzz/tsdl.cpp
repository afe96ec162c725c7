#include "reading.hpp"

namespace furrow::fuzz::tsdl_target {

void run(std::string_view input) { use_metadata(ctf::parse_metadata(input)); }

std::vector<std::string> seeds() { return read_seeds(FURROW_FUZZ_SEEDS "/tsdl"); }

const bool is_added = add_target("tsdl", {run, seeds});

}  // namespace furrow::fuzz::tsdl_target
