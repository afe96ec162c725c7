#include "symbols/unit.hpp"

#include <dwarf.h>

#include "symbols/dwarf_entries.hpp"

namespace furrow::symbols {
namespace {

std::string full_path(const Dwarf_Die& unit, const char* file) {
    if (file == nullptr) return {};
    const char* const folder = text_of(unit, DW_AT_comp_dir);
    // libdw has put the folder first already, if it is the file's own.
    const bool is_whole = folder == nullptr || std::string_view(file).starts_with(std::string(folder) + "/");
    return (std::filesystem::path(is_whole ? "" : folder) / file).lexically_normal().string();
}

Dwarf_Files* read_files(Dwarf_Die unit) {
    Dwarf_Files* files = nullptr;
    if (split_file_name(unit) == nullptr)
        return dwarf_getsrcfiles(&unit, &files, nullptr) == 0 ? files : nullptr;
    // libdw takes a skeleton of DWARF 4 that has children, as rustc writes it, for a split unit. Asked by the
    // unit, it would then read the first table of the section.
    Dwarf_Off next = 0;
    Dwarf_CU* owner = unit.cu;
    return dwarf_next_lines(dwarf_cu_getdwarf(unit.cu), number_of(unit, DW_AT_stmt_list), &next, &owner,
                            &files, nullptr, nullptr, nullptr) == 0
               ? files
               : nullptr;
}

}  // namespace

const LineTable& Unit::lines() {
    if (lines_) return *lines_;
    if (dwarf_hasattr(&root_, DW_AT_stmt_list) == 0) return lines_.emplace();
    const std::string_view section = file_.section(".debug_line");
    return lines_.emplace(
        section.substr(std::min<uint64_t>(number_of(root_, DW_AT_stmt_list), section.size())),
        file_.byte_order());
}

std::string Unit::file(uint64_t number) {
    if (!files_) files_ = read_files(root_);
    return full_path(root_, dwarf_filesrc(*files_, number, nullptr, nullptr));
}

std::string Unit::file_of(Dwarf_Die entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number) != 0) return {};
    if (attribute.cu == root_.cu || split_) return file(number);
    // After link-time optimization or dwz, the entry may be a copy of one in another unit.
    Dwarf_Die other;
    if (dwarf_cu_die(attribute.cu, &other, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr)
        return {};
    return full_path(other, dwarf_filesrc(read_files(other), number, nullptr, nullptr));
}

std::filesystem::path Unit::split_path() const { return full_path(root_, split_file_name(root_)); }

bool Unit::complete_from(const ElfFile& split_file) {
    split_ = read_split_unit(file_, root_, split_file);
    return split_.has_value();
}

/// libdw does not know that a split unit has a skeleton, from whose lowest address its lists of ranges count.
uint64_t Unit::base_unknown_to_libdw(Dwarf_Die entry) const {
    Dwarf_Die skeleton = root_;
    Dwarf_Addr base = 0;
    return split_ && entry.cu != root_.cu && dwarf_hasattr(&entry, DW_AT_ranges) != 0 &&
                   dwarf_lowpc(&skeleton, &base) == 0
               ? base
               : 0;
}

bool Unit::holds(const Dwarf_Die& entry, uint64_t address) const {
    bool is_held = false;
    for_each_range(entry, [&](uint64_t begin, uint64_t end) {
        is_held = is_held || (begin <= address && address < end);
    });
    return is_held;
}

void Unit::add_functions(const Dwarf_Die& scope, unsigned depth) {
    if (depth == deepest_nesting) return;
    for_each_child(scope, [&](Dwarf_Die& child) {
        switch (dwarf_tag(&child)) {
            case DW_TAG_subprogram:
                if (dwarf_hasattr(&child, DW_AT_declaration) != 0) break;
                for_each_range(child,
                               [&](uint64_t begin, uint64_t end) { functions_->add(begin, end, child); });
                [[fallthrough]];  // A lambda is defined within its function.
            case DW_TAG_namespace:
            case DW_TAG_module:
            case DW_TAG_class_type:
            case DW_TAG_structure_type:
            case DW_TAG_union_type:
            case DW_TAG_lexical_block: add_functions(child, depth + 1); break;
            default: break;
        }
        return true;
    });
}

const Dwarf_Die* Unit::function_at(uint64_t address, const Symbol* symbol) {
    if (!functions_) {
        functions_.emplace();
        add_functions(split_ ? split_->root : root_, 0);
        functions_->sort();
    }
    // gold leaves a dropped function at its offset in its section, where it may cover one that is there.
    return functions_->find(address, [&](const auto& range) {
        return symbol == nullptr ||
               (range.begin == symbol->address && range.end - range.begin == symbol->size);
    });
}

}  // namespace furrow::symbols
