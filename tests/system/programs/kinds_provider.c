#define TRACEPOINT_CREATE_PROBES
#include "kinds_events.h"
