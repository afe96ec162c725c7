#include "session/model/names.hpp"

#include <algorithm>

#include "os/error.hpp"
#include "text/printable.hpp"

namespace furrow::session {

bool is_channel_name(std::string_view name) {
    return !name.empty() && name.size() <= 200 && !name.starts_with('.') &&
           name.find('/') == std::string_view::npos && text::printable(name) == name;
}

std::string as_identifier(std::string_view typed_name) {
    std::string name(typed_name);
    std::replace_if(
        name.begin(), name.end(),
        [](unsigned char letter) { return letter > 127 || std::isalnum(letter) == 0; }, '_');
    return name;
}

void check_name(const std::string& name, const std::string& what) {
    if (is_channel_name(name)) return;
    throw UsageError(text::in_quotes(name) + " cannot be the name of " + what +
                     ", which has 1 to 200 bytes, no '/' or control character, and no '.' at its start");
}

}  // namespace furrow::session
