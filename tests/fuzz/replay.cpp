// replay NAME           runs the target on each seed and on the same damaged copies every time
// replay NAME FOLDER    writes the seeds there, as a corpus for fuzz_NAME

#include <random>

#include "target.hpp"

namespace {

constexpr size_t copies_in_all = 1200;

/// A copy with a few bytes changed, moved or cut.
std::string shaken(const std::string& input, std::mt19937& random) {
    std::string changed = input;
    for (auto edits = 1 + random() % 3; edits-- > 0 && !changed.empty();) {
        const size_t at = random() % changed.size();
        const size_t source = random() % input.size();
        const size_t length = random() % 32;
        switch (random() % 4) {
            case 0: changed[at] = static_cast<char>(random()); break;
            case 1: changed[at] = input[source]; break;
            case 2: changed.erase(at, length); break;
            default: changed.insert(at, input, source, length); break;
        }
    }
    return changed;
}

void write_corpus(const std::vector<std::string>& seeds, const std::filesystem::path& folder) {
    create_directories(folder);
    for (size_t number = 0; number < seeds.size(); ++number) {
        furrow::os::File(folder / ("seed-" + std::to_string(number)), O_WRONLY | O_CREAT | O_TRUNC)
            .write(seeds[number]);
    }
}

void replay(const furrow::fuzz::Target& target, const std::vector<std::string>& seeds) {
    std::mt19937 random(1);
    for (const std::string& seed : seeds) {
        target.run(seed);
        for (size_t copy = 0; copy < copies_in_all / seeds.size(); ++copy) target.run(shaken(seed, random));
    }
}

}  // namespace

int main(int count, char** arguments) {
    const auto target = furrow::fuzz::targets.find(count > 1 ? arguments[1] : "");
    furrow::fuzz::require(target != furrow::fuzz::targets.end(), "the first argument names a target");
    const std::vector<std::string> seeds = target->second.seeds();
    furrow::fuzz::require(!seeds.empty(), "a target has seeds");
    if (count > 2) {
        write_corpus(seeds, arguments[2]);
    } else {
        replay(target->second, seeds);
    }
}
