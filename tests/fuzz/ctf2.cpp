#include "reading.hpp"

namespace furrow::fuzz::ctf2_target {

void run(std::string_view input) { use_metadata(ctf::parse_ctf2(input)); }

std::vector<std::string> seeds() { return read_seeds(FURROW_FUZZ_SEEDS "/ctf2"); }

const bool is_added = add_target("ctf2", {run, seeds});

}  // namespace furrow::fuzz::ctf2_target
