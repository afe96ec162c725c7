// The same program, compiled as C++.
#include "cost.c"  // NOLINT(bugprone-suspicious-include)
