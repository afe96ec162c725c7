#include "reading.hpp"

namespace furrow::fuzz {

void run(std::string_view input) { use_metadata(ctf::parse_ctf2(input)); }

std::vector<std::string> seeds() { return read_seeds(FURROW_FUZZ_SEEDS "/ctf2"); }

}  // namespace furrow::fuzz
