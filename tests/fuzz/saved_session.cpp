// The input is taken as a file of `save`.

#include "compat/xml/reader.hpp"
#include "compat/xml/session_format.hpp"
#include "target.hpp"

namespace furrow::fuzz::saved_session_target {

void run(std::string_view input) {
    xml::ReadSessions read;
    try {
        read = xml::read_sessions("file", std::string(input), std::nullopt, {});
    } catch (const Error& error) {
        if (error.code() != ErrorCode::invalid_file) throw;
        require(std::string_view(error.what()).starts_with("file:"), "a mistake has its place");
    }
    for (const xml::SavedSession& saved : read.sessions) {
        std::string text;
        try {
            text = xml::write_session(saved).text;
        } catch (const Error&) {
            // A reference can name a control character, which is not saved again.
            continue;
        }
        const xml::ReadSessions again = xml::read_sessions("copy", text, std::nullopt, {});
        require(xml::write_session(again.sessions.at(0)).text == text, "what is saved loads the same");
    }
}

std::vector<std::string> seeds() { return read_seeds(FURROW_FUZZ_SEEDS "/saved_session"); }

const bool is_added = add_target("saved_session", {run, seeds});

}  // namespace furrow::fuzz::saved_session_target
