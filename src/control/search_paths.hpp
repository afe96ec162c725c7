#pragma once

#include <string>
#include <vector>

// The search paths that make compilers, build tools and programs find this installation.
namespace furrow::control {

struct SearchPath {
    std::string variable;
    /// The new value: this installation's folders, then the variable's other folders.
    std::string value;
};

/// For `furrow env`.
std::vector<SearchPath> all_search_paths();

/// The LD_LIBRARY_PATH that a traced program needs.
SearchPath library_search_path();
SearchPath python_search_path();

}  // namespace furrow::control
