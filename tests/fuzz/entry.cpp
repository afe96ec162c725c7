#include "target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
    furrow::fuzz::targets.begin()->second.run({reinterpret_cast<const char*>(bytes), size});
    return 0;
}
