#pragma once

#include <cstdint>
#include <memory>

#include "query/database.hpp"

// Arrow's C data interface and C stream interface, whose structures every reader of Arrow declares for
// itself.
extern "C" {

struct ArrowSchema {
    const char* format;
    const char* name;
    const char* metadata;
    int64_t flags;
    int64_t n_children;
    ArrowSchema** children;
    ArrowSchema* dictionary;
    void (*release)(ArrowSchema*);
    void* private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void** buffers;
    ArrowArray** children;
    ArrowArray* dictionary;
    void (*release)(ArrowArray*);
    void* private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
    int (*get_next)(ArrowArrayStream*, ArrowArray*);
    const char* (*get_last_error)(ArrowArrayStream*);
    void (*release)(ArrowArrayStream*);
    void* private_data;
};
}

namespace furrow::query {

struct ArrowRequest {
    const Table* table = nullptr;
    ScanRequest scan = {};
    /// The scan's first columns, which the batches have. The others are only compared.
    size_t column_count = 0;
    /// If not, the stream ends with an error once it has met damage.
    bool allows_damage = false;
};

ArrowSchema export_schema(const ArrowRequest& request);
/// The scan starts when the first batch is asked for. The stream may be used on any thread, one at a time.
ArrowArrayStream export_stream(std::shared_ptr<const Database> database, ArrowRequest request);

}  // namespace furrow::query
