#include "symbols/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "os/descriptor.hpp"

namespace furrow::symbols {
namespace {

/// The limit on the nesting of DWARF entries. Compilers stay below a few hundred.
constexpr unsigned deepest_nesting = 1000;

/// Finds values by an address in their ranges.
template <typename Value>
class RangeIndex {
public:
    void add(Dwarf_Die& entry, const Value& value) {
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &begin, &end)) > 0;) {
            // The linker leaves code that it has dropped at 0 or 1.
            if (begin > 1 && begin < end) ranges_.push_back({begin, end, value});
        }
    }
    void sort() { std::ranges::stable_sort(ranges_, {}, &Range::begin); }

    Value* find(uint64_t address) {
        auto found = std::ranges::upper_bound(ranges_, address, {}, &Range::begin);
        if (found == ranges_.begin()) return nullptr;
        // Each unit that uses an inline function may claim the one copy, which came from the first.
        found = std::ranges::lower_bound(ranges_, found[-1].begin, {}, &Range::begin);
        return address < found->end ? &found->value : nullptr;
    }

private:
    struct Range {
        uint64_t begin;
        uint64_t end;
        Value value;
    };
    std::vector<Range> ranges_;
};

/// Stops when `visit` returns false.
template <typename Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
    Dwarf_Die child;
    if (dwarf_child(&parent, &child) != 0) return;
    while (visit(child) && dwarf_siblingof(&child, &child) == 0) {
    }
}

const char* text_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
}

uint32_t number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value) == 0 ? uint32_t(value) : 0;
}

std::string full_path(Dwarf_Die& unit, const char* file) {
    if (file == nullptr) return {};
    const char* const folder = text_of(unit, DW_AT_comp_dir);
    // libdw has put the folder first already, if it is the file's own.
    const bool is_whole = folder == nullptr || std::string_view(file).starts_with(std::string(folder) + "/");
    return (std::filesystem::path(is_whole ? "" : folder) / file).lexically_normal().string();
}

/// The file that an attribute of `entry` gives by its number.
std::string file_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    Dwarf_Die unit;
    Dwarf_Files* files = nullptr;
    if (dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &number) != 0 ||
        dwarf_cu_die(attribute.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
        dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
        return {};
    return full_path(unit, dwarf_filesrc(files, number, nullptr, nullptr));
}

SourcePlace named_place(Dwarf_Die& function) {
    for (const unsigned attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
        if (const char* name = text_of(function, attribute)) return {name, attribute != DW_AT_name};
    }
    return {};
}

/// Appends the inlined calls within `scope` that hold `address`, outermost first.
bool find_inlined(const Dwarf_Die& scope, uint64_t address, std::vector<Dwarf_Die>& calls,
                  unsigned depth = 0) {
    bool is_found = false;
    if (depth == deepest_nesting) return false;
    for_each_child(scope, [&](Dwarf_Die& child) {
        const int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&child, address) == 1) {
            calls.push_back(child);
            find_inlined(child, address, calls, depth + 1);
            is_found = true;
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
            is_found = find_inlined(child, address, calls, depth + 1);
        }
        return !is_found;
    });
    return is_found;
}

/// Identifies the function that `entry` is a copy of.
const void* origin_of(Dwarf_Die entry) {
    Dwarf_Attribute attribute;
    dwarf_formref_die(dwarf_attr(&entry, DW_AT_abstract_origin, &attribute), &entry);
    return entry.addr;
}

bool has_copy_of(const void* origin, const Dwarf_Die& scope, unsigned depth = 0) {
    bool is_found = depth == deepest_nesting;
    for_each_child(scope, [&](Dwarf_Die& child) {
        is_found = is_found ||
                   (dwarf_tag(&child) == DW_TAG_inlined_subroutine && origin_of(child) == origin) ||
                   has_copy_of(origin, child, depth + 1);
        return !is_found;
    });
    return is_found;
}

}  // namespace

/// Units by their own ranges, as clang writes no .debug_aranges; and a unit's functions, once it is asked
/// for.
class DebugInfo::Index {
public:
    explicit Index(const std::filesystem::path& path) {
        // From a descriptor, libdw learns the folder in which to look for .dwo and dwz files.
        const os::Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
        dwarf_.reset(dwarf_begin(file.get(), DWARF_C_READ));
        if (!dwarf_ || elf_cntl(dwarf_getelf(dwarf_.get()), ELF_C_FDREAD) != 0) return;
        Dwarf_Die entry;
        for (Dwarf_CU* unit = nullptr;
             dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
            if (entry.addr != nullptr) units_by_address_.add(entry, &units_.emplace_back(entry));
        }
        units_by_address_.sort();
    }

    Dwarf_Die* unit_at(uint64_t address) {
        Unit** const unit = units_by_address_.find(address);
        return unit == nullptr ? nullptr : &(*unit)->entry;
    }

    Dwarf_Die* function_at(uint64_t address) {
        Unit** const found = units_by_address_.find(address);
        if (found == nullptr) return nullptr;
        Unit& unit = **found;
        if (!std::exchange(unit.is_indexed, true)) {
            // With -gsplit-dwarf the functions are in a .dwo file.
            uint8_t type = 0;
            Dwarf_Die split{};
            dwarf_cu_info(unit.entry.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
            add_functions(unit, type == DW_UT_skeleton && split.addr != nullptr ? split : unit.entry, 0);
            unit.functions.sort();
        }
        return unit.functions.find(address);
    }

private:
    struct Unit {
        explicit Unit(const Dwarf_Die& root) : entry(root) {}

        Dwarf_Die entry;
        bool is_indexed = false;
        RangeIndex<Dwarf_Die> functions;
    };

    static void add_functions(Unit& unit, const Dwarf_Die& scope, unsigned depth) {
        if (depth == deepest_nesting) return;
        for_each_child(scope, [&](Dwarf_Die& child) {
            switch (dwarf_tag(&child)) {
                case DW_TAG_subprogram:
                    if (dwarf_hasattr(&child, DW_AT_declaration) != 0) break;
                    unit.functions.add(child, child);
                    [[fallthrough]];  // A lambda is defined within its function.
                case DW_TAG_namespace:
                case DW_TAG_module:
                case DW_TAG_class_type:
                case DW_TAG_structure_type:
                case DW_TAG_union_type:
                case DW_TAG_lexical_block: add_functions(unit, child, depth + 1); break;
                default: break;
            }
            return true;
        });
    }

    std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
    std::deque<Unit> units_;
    RangeIndex<Unit*> units_by_address_;
};

DebugInfo::DebugInfo(const std::filesystem::path& path) : index_(std::make_unique<Index>(path)) {}
DebugInfo::~DebugInfo() = default;

std::vector<SourcePlace> DebugInfo::places_at(uint64_t address) {
    Dwarf_Die* const unit = index_->unit_at(address);
    if (unit == nullptr) return {};
    std::string file;
    int line = 0;
    if (Dwarf_Line* row = dwarf_getsrc_die(unit, address)) {
        file = full_path(*unit, dwarf_linesrc(row, nullptr, nullptr));
        dwarf_lineno(row, &line);
    }
    std::vector<Dwarf_Die> calls;
    if (const Dwarf_Die* function = index_->function_at(address)) {
        calls.push_back(*function);
        find_inlined(*function, address, calls);
    }
    if (calls.empty()) return {{.file = file, .line = uint32_t(line)}};
    std::vector<SourcePlace> places;
    for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
        SourcePlace& place = places.emplace_back(named_place(*call));
        place.file = std::exchange(file, file_of(*call, DW_AT_call_file));
        place.line = uint32_t(std::exchange(line, int(number_of(*call, DW_AT_call_line))));
    }
    return places;
}

std::optional<SourcePlace> DebugInfo::function_at(uint64_t address) {
    Dwarf_Die* const function = index_->function_at(address);
    if (function == nullptr) return std::nullopt;
    SourcePlace place = named_place(*function);
    place.file = file_of(*function, DW_AT_decl_file);
    place.line = number_of(*function, DW_AT_decl_line);
    if (place.line == 0) {
        // A lambda's operator has no line of its own.
        const SourcePlace first = places_at(address).back();
        place.file = first.file;
        place.line = first.line;
    }
    return place;
}

bool DebugInfo::is_never_inlined_in_itself(uint64_t address) {
    const Dwarf_Die* const function = index_->function_at(address);
    return function != nullptr && !has_copy_of(origin_of(*function), *function);
}

}  // namespace furrow::symbols
