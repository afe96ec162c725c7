#include "view/calls/call_limits.hpp"

#include "filter/wildcard.hpp"
#include "symbols/names.hpp"
#include "text/nearest.hpp"
#include "text/printable.hpp"

namespace furrow::view {

const FunctionChoice::Function& FunctionChoice::operator[](analysis::LocationId function) {
    Function& known = analysis::element(functions_, function);
    if (!known.name.empty()) return known;
    const std::string whole = pass_.function_of(function).name();
    const std::string_view bare = symbols::bare_name(whole);
    known.name = text::printable(bare.empty() ? whole : bare);
    if (limits_.under.empty() && limits_.except.empty()) return known;
    const std::string symbol = pass_.symbolizer().symbol_at(pass_.location(function));
    const auto matches_any = [&](const std::vector<std::string>& patterns) {
        bool matches = false;
        for (const std::string& pattern : patterns) {
            for (const std::string_view name : {std::string_view(symbol), std::string_view(whole), bare}) {
                if (!filter::matches_wildcard(pattern, name)) continue;
                matched_patterns_.insert(pattern);
                matches = true;
            }
        }
        return matches;
    };
    known.is_root = matches_any(limits_.under);
    known.is_excepted = matches_any(limits_.except);
    return known;
}

std::vector<std::string> FunctionChoice::find_misses() const {
    std::vector<std::string> names;
    for (const Function& function : functions_) {
        if (!function.name.empty()) names.push_back(function.name);
    }
    std::vector<std::string> warnings;
    const auto check = [&](const std::string& option, const std::vector<std::string>& patterns) {
        for (const std::string& pattern : patterns) {
            if (!matched_patterns_.contains(pattern))
                warnings.push_back(option + ": no call is of a function like " + text::in_quotes(pattern) +
                                   text::suggestion(pattern, names));
        }
    };
    check("--under", limits_.under);
    check("--except", limits_.except);
    return warnings;
}

}  // namespace furrow::view
