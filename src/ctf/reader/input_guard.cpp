#include "ctf/reader/input_guard.hpp"

#include <algorithm>

#include "os/error.hpp"

namespace furrow::ctf {

void refuse_to_overwrite(const Catalog& input, std::string_view option,
                         const std::optional<std::string>& output) {
    if (!output) return;
    std::error_code ignored;
    const auto is_output = [&](const std::filesystem::path& path) {
        return equivalent(path, *output, ignored);
    };
    bool is_input = std::ranges::any_of(
        input.traces(), [&](const auto* trace) { return is_output(trace->folder / "metadata"); });
    is_input |= std::ranges::any_of(input.archives(), is_output, &packed::Archive::path);
    for (const auto& stream : input.streams())
        is_input |=
            std::ranges::any_of(stream->files, [&](const auto* file) { return is_output(file->path); });
    if (is_input)
        throw UsageError(std::string(option) + " would overwrite " + *output +
                         ", which is part of the trace");
}

}  // namespace furrow::ctf
