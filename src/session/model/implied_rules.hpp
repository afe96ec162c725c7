#pragma once

#include "session/model/definition.hpp"

namespace furrow::session {

/// Whether Furrow writes such events of its own accord, where LTTng has none.
bool is_furrows_own(std::string_view event);

/// Whether a filter, which may be empty, reads this field of an event.
bool reads_field(const std::string& filter, std::string_view field);

/// The rules that programs get for a channel. In a native session, those of the user come with what analyses
/// need to be right: the names of threads, and the events that end what a filter has let begin. In any other,
/// a wildcard selects no event that LTTng would not have.
std::vector<Rule> rules_in_effect(const Channel& channel, const Definition& session);

}  // namespace furrow::session
