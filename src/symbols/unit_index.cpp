#include "symbols/unit_index.hpp"

#include <fmt/core.h>

#include "os/error.hpp"

namespace furrow::symbols {

UnitIndex::UnitIndex(FileSearch::Found files, FileSearch& search, const SymbolTable& symbols)
    : files_(std::move(files)), search_(search), symbols_(symbols) {
    const ElfFile& file = *files_.with_debug_info;
    try {
        image_ = DwarfImage::of(file);
        attach_shared_file();
    } catch (const Error& error) {
        note(std::string(error.what()) + "; lines are missing");
    }
    for (const Dwarf_Die& root : units_of(image_ ? image_->get() : nullptr)) {
        Unit& unit = units_.emplace_back(file, root);
        unit.for_each_range(root,
                            [&](uint64_t begin, uint64_t end) { units_by_address_.add(begin, end, &unit); });
    }
    units_by_address_.sort();
    if (units_.empty())
        note(file.path().string() +
             ": the section .debug_info has no unit that can be read; lines are missing");
}

void UnitIndex::note(const std::string& shortfall) {
    if (shortfall_.empty()) shortfall_ = shortfall;
}

void UnitIndex::attach_shared_file() {
    const ElfFile& file = *files_.with_debug_info;
    const std::optional<ElfFile::SharedLink> link = file.shared_link();
    if (!link || image_->get() == nullptr) return;
    if (const ElfFile* const shared = search_.find_shared(file, *link)) {
        shared_image_ = DwarfImage::of(*shared);
        dwarf_setalt(image_->get(), shared_image_->get());
    } else {
        note(fmt::format(
            "{} has a part of its debug information in {}, which is missing or of another build, so "
            "inlined functions may have no names; give it with --symbols",
            file.path().string(), link->path.string()));
    }
}

void UnitIndex::complete(Unit& unit) {
    const std::filesystem::path written = unit.split_path();
    if (written.empty()) return;
    std::string damage;
    const bool is_found = search_.find_split(files_, written, [&](const ElfFile& file) {
        try {
            return unit.complete_from(file);
        } catch (const Error& error) {
            damage = error.what();
            return false;
        }
    });
    if (is_found) return;
    note(!damage.empty()
             ? damage + "; the lines of inlined functions count as their callers'"
             : fmt::format(
                   "{} was built with -gsplit-dwarf, and {} is missing or of another build, so the lines of "
                   "inlined functions count as their callers'; give the .dwp file or the .dwo files' folder "
                   "with --symbols",
                   files_.binary->path().string(), written.string()));
}

UnitIndex::Place UnitIndex::find(uint64_t address) {
    // A unit may claim addresses for code that the linker has dropped, but it has no lines there.
    Unit* const* const found = units_by_address_.find(
        address, [&](const auto& range) { return range.value->lines().find(address) != nullptr; });
    if (found == nullptr) return {};
    Unit& unit = **found;
    if (completed_.insert(&unit).second) complete(unit);
    return {&unit, unit.function_at(address, symbols_.find(address))};
}

}  // namespace furrow::symbols
