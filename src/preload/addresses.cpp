// Part of each helper whose events hold addresses of code.

#include "runtime/for_helpers.hpp"

const bool furrow_helper_records_addresses = true;
