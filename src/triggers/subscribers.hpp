#pragma once

#include "os/directory.hpp"
#include "triggers/model/trigger.hpp"

// The notification channels of liblttng-ctl. Each is an os::Spool of Deliveries in RUN/subscribers, with a
// file of the conditions that it has subscribed to.
namespace furrow::triggers {

/// Returns the folder of a new one. Removes those whose programs have ended.
std::filesystem::path create_subscriber();

/// These return false if it has done so already, or has not. A subscriber is told at once of a threshold that
/// is crossed at the time.
bool subscribe(const std::string& subscriber, const Condition& condition);
bool unsubscribe(const std::string& subscriber, const Condition& condition);

/// Sends the notifications to the subscribers of the trigger's condition. With `has_gaps` they learn that
/// others are missing.
void deliver(const std::filesystem::path& run_directory, const Delivery& delivery, bool has_gaps);

/// Closes all the user's channels.
void remove_subscribers();

}  // namespace furrow::triggers
