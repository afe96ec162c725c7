#pragma once

#include <cstdint>
#include <ctime>
#include <filesystem>
#include <string>

// Facts about this machine and this installation.
namespace furrow::os {

std::string host_name();
/// Changes with each boot; empty if the kernel does not tell.
std::string boot_id();
/// One more than the highest number that a CPU can have.
uint32_t possible_cpus();
/// Whether the kernel itself trusts the cycle counter to be steady, and the same on all CPUs.
bool counter_is_clock_source();
/// CLOCK_REALTIME minus CLOCK_MONOTONIC, in nanoseconds.
int64_t monotonic_epoch_offset();

uint64_t random_number();
/// `format` is strftime's.
std::string local_time(const char* format, time_t when = std::time(nullptr));

/// Empty if the variable is not set.
std::string environment(const char* name);
/// The first of FURROW_HOME, LTTNG_HOME and HOME that is set, or else the user's home folder.
std::filesystem::path home_folder();
/// `subfolder` of that, for a caller that is about to write there. Root may have another user's home folder,
/// as under `sudo -E`. The subfolder is then made for that user, whose own commands will need it.
std::filesystem::path folder_to_write_at_home(const std::filesystem::path& subfolder);
/// The folder that holds this program's bin/ and lib/.
std::filesystem::path installation_prefix();

}  // namespace furrow::os
