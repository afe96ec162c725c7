#include "reading.hpp"

namespace furrow::fuzz {

void run(std::string_view input) { use_metadata(ctf::parse_metadata(input)); }

std::vector<std::string> seeds() { return read_seeds(FURROW_FUZZ_SEEDS "/tsdl"); }

}  // namespace furrow::fuzz
