#include "query/arrow.hpp"

#include <fmt/core.h>

#include "os/error.hpp"
#include "query/row_stream.hpp"
#include "text/printable.hpp"

namespace furrow::query {
namespace {

constexpr size_t max_batch_rows = 1 << 16;
constexpr size_t max_batch_bytes = 16 << 20;

/// By Type. A wide integer is a decimal of 128 bits.
constexpr const char* formats[] = {"b", "C", "S", "I", "L", "c", "s", "i", "l", "d:20,0", "f", "g", "u", "z"};
constexpr size_t widths[] = {0, 1, 2, 4, 8, 1, 2, 4, 8, 16, 4, 8, 0, 0};
static_assert(std::size(formats) == std::size(type_names) && std::size(widths) == std::size(type_names));

/// What a schema or an array owns. A reader may move a child out, and leaves it marked as released.
template <typename Node, typename Content>
struct Owner {
    Content content;
    std::vector<Node> children;
    std::vector<Node*> pointers = {};

    static Node adopt(Node node, std::unique_ptr<Owner> owner) {
        for (Node& child : owner->children) owner->pointers.push_back(&child);
        node.n_children = std::ssize(owner->children);
        node.children = owner->pointers.data();
        node.private_data = owner.release();
        node.release = [](Node* self) {
            const std::unique_ptr<Owner> own(static_cast<Owner*>(self->private_data));
            for (Node& child : own->children) {
                if (child.release != nullptr) child.release(&child);
            }
            self->release = nullptr;
        };
        return node;
    }
};

/// Appends `text` with U+FFFD in place of each byte that is no UTF-8, which Arrow's strings must be.
void append_as_utf8(io::ByteBuffer& buffer, std::string_view text) {
    unsigned all = 0;
    for (const char letter : text) all |= static_cast<unsigned char>(letter);
    if (all < 0x80) [[likely]]
        return buffer.append(text);
    while (!text.empty()) {
        const size_t length = static_cast<unsigned char>(text[0]) < 0x80 ? 1 : text::utf8_length(text);
        buffer.append(length != 0 ? text.substr(0, length) : "\uFFFD");
        text.remove_prefix(std::max<size_t>(length, 1));
    }
}

ArrowSchema make_schema(const char* format, std::string_view name, std::vector<ArrowSchema> children = {}) {
    constexpr int64_t nullable = 2;
    using SchemaOwner = Owner<ArrowSchema, std::string>;
    io::ByteBuffer valid;
    append_as_utf8(valid, name);
    auto owner = std::make_unique<SchemaOwner>(SchemaOwner{std::string(valid.view()), std::move(children)});
    const ArrowSchema schema{format, owner->content.c_str(), nullptr, nullable, 0, nullptr, nullptr, nullptr,
                             nullptr};
    return SchemaOwner::adopt(schema, std::move(owner));
}

struct Buffers {
    std::vector<io::ByteBuffer> parts;
    std::vector<const void*> pointers;
};

/// The first of `parts` has the bits of validity.
ArrowArray make_array(size_t length, size_t nulls, std::vector<io::ByteBuffer> parts,
                      std::vector<ArrowArray> children = {}) {
    using ArrayOwner = Owner<ArrowArray, Buffers>;
    auto owner = std::make_unique<ArrayOwner>(ArrayOwner{{std::move(parts), {}}, std::move(children)});
    Buffers& buffers = owner->content;
    for (io::ByteBuffer& part : buffers.parts) {
        part.reserve(1);
        buffers.pointers.push_back(part.data());
    }
    if (nulls == 0) buffers.pointers[0] = nullptr;
    const ArrowArray array{static_cast<int64_t>(length),
                           static_cast<int64_t>(nulls),
                           0,
                           std::ssize(buffers.pointers),
                           0,
                           buffers.pointers.data(),
                           nullptr,
                           nullptr,
                           nullptr,
                           nullptr};
    return ArrayOwner::adopt(array, std::move(owner));
}

class ColumnBuilder {
public:
    ColumnBuilder(Type type, bool is_list) : type_(type), width_(widths[static_cast<size_t>(type)]) {
        if (is_list) elements_ = std::make_unique<ColumnBuilder>(type, false);
        if (has_offsets()) add_offset(0);
    }

    [[gnu::always_inline]] void add(const Cell& cell) {
        const bool is_integer =
            cell.tag == Cell::Tag::signed_integer || cell.tag == Cell::Tag::unsigned_integer;
        if ((is_integer && type_ > Type::boolean && type_ <= Type::int64) ||
            (cell.tag == Cell::Tag::real && type_ == Type::float64)) [[likely]]
            add_bytes(cell.bits, width_);
        else
            add_other(cell);
        ++length_;
    }

    ArrowArray finish() && {
        std::vector<io::ByteBuffer> parts(1);
        if (!nulls_.empty()) {
            const size_t size = (length_ + 7) / 8;
            parts[0].commit(std::fill_n(parts[0].reserve(size), size, char(-1)));
            for (const size_t row : nulls_) parts[0].data()[row / 8] ^= static_cast<char>(1U << row % 8);
        }
        if (has_offsets()) parts.push_back(std::move(offsets_));
        if (elements_)
            return make_array(length_, nulls_.size(), std::move(parts), {std::move(*elements_).finish()});
        parts.push_back(std::move(values_));
        return make_array(length_, nulls_.size(), std::move(parts));
    }

private:
    bool has_offsets() const { return elements_ || type_ >= Type::text; }

    /// The low `width` bytes.
    [[gnu::always_inline]] void add_bytes(uint64_t bits, size_t width) {
        char* const place = values_.reserve(sizeof bits);
        std::memcpy(place, &bits, sizeof bits);
        values_.commit(place + width);
    }

    void add_offset(size_t offset) {
        const auto narrow = static_cast<int32_t>(offset);
        offsets_.append({reinterpret_cast<const char*>(&narrow), sizeof narrow});
    }

    void add_other(const Cell& cell) {
        const bool is_null = cell.tag == Cell::Tag::null;
        if (is_null) nulls_.push_back(length_);
        if (elements_) {
            const Cell::Tag tag = type_ >= Type::float32 ? Cell::Tag::real : Cell::Tag::unsigned_integer;
            for (size_t at = 0; at < cell.bytes.size(); at += 8)
                elements_->add({tag, io::load_little_endian(cell.bytes.data() + at)});
            return add_offset(elements_->length_);
        }
        const uint64_t bits = is_null ? 0 : cell.bits;
        switch (type_) {
            case Type::boolean:
                if (length_ % 8 == 0) values_.append('\0');
                values_.data()[length_ / 8] |= static_cast<char>(bits != 0 ? 1U << length_ % 8 : 0);
                return;
            case Type::wide_integer:
                add_bytes(bits, 8);
                return add_bytes(cell.tag == Cell::Tag::signed_integer && bits > INT64_MAX ? UINT64_MAX : 0,
                                 8);
            case Type::float32:
                return add_bytes(is_null ? 0 : std::bit_cast<uint32_t>(static_cast<float>(cell.number())),
                                 width_);
            case Type::float64:
                return add_bytes(is_null ? 0 : std::bit_cast<uint64_t>(static_cast<double>(cell.number())),
                                 width_);
            case Type::blob: values_.append(cell.bytes); return add_offset(values_.size());
            case Type::text:
                if (cell.tag == Cell::Tag::real)
                    values_.append(fmt::format("{}", std::bit_cast<double>(bits)));
                if (cell.tag == Cell::Tag::signed_integer)
                    values_.append(std::to_string(static_cast<int64_t>(bits)));
                if (cell.tag == Cell::Tag::unsigned_integer) values_.append(std::to_string(bits));
                append_as_utf8(values_, cell.bytes);
                return add_offset(values_.size());
            default: return add_bytes(0, width_);
        }
    }

    Type type_;
    size_t width_;
    size_t length_ = 0;
    std::vector<size_t> nulls_;
    io::ByteBuffer offsets_;
    io::ByteBuffer values_;
    /// Of a list.
    std::unique_ptr<ColumnBuilder> elements_;
};

struct Stream {
    std::shared_ptr<const Database> database;
    ArrowRequest request;
    std::optional<RowStream> rows = {};
    std::string error = {};

    /// A released array at the end.
    ArrowArray next() {
        if (!rows) rows.emplace(*request.table, request.scan);
        std::vector<ColumnBuilder> builders;
        for (size_t cell = 0; cell < request.column_count; ++cell) {
            const Column& column = request.table->columns[request.scan.columns[cell]];
            builders.emplace_back(column.type, column.is_list);
        }
        size_t count = 0;
        for (size_t bytes = 0; count < max_batch_rows && bytes < max_batch_bytes; ++count) {
            const RowView row = rows->next();
            if (!row) break;
            bytes += row.size();
            for (size_t cell = 0; cell < builders.size(); ++cell) builders[cell].add(row[cell]);
        }
        if (const std::vector<std::string> damage = database->damage();
            !damage.empty() && !request.allows_damage)
            throw Error("the trace is damaged: " + damage[0]);
        if (count == 0) return {};
        std::vector<ArrowArray> columns;
        columns.reserve(builders.size());
        for (ColumnBuilder& builder : builders) columns.push_back(std::move(builder).finish());
        return make_array(count, 0, std::vector<io::ByteBuffer>(1), std::move(columns));
    }

    static Stream& of(ArrowArrayStream* stream) { return *static_cast<Stream*>(stream->private_data); }

    /// The interface has error numbers, and no exceptions.
    template <typename Work>
    int attempt(const Work& work) noexcept {
        try {
            work();
            return 0;
        } catch (const std::exception& failure) {
            error = failure.what();
            return EIO;
        }
    }
};

}  // namespace

ArrowSchema export_schema(const ArrowRequest& request) {
    std::vector<ArrowSchema> fields;
    for (size_t cell = 0; cell < request.column_count; ++cell) {
        const Column& column = request.table->columns[request.scan.columns[cell]];
        const char* const format = formats[static_cast<size_t>(column.type)];
        fields.push_back(column.is_list ? make_schema("+l", column.name, {make_schema(format, "item")})
                                        : make_schema(format, column.name));
    }
    return make_schema("+s", "", std::move(fields));
}

ArrowArrayStream export_stream(std::shared_ptr<const Database> database, ArrowRequest request) {
    return {
        .get_schema =
            [](ArrowArrayStream* self, ArrowSchema* schema) {
                return Stream::of(self).attempt([&] { *schema = export_schema(Stream::of(self).request); });
            },
        .get_next =
            [](ArrowArrayStream* self, ArrowArray* array) {
                return Stream::of(self).attempt([&] { *array = Stream::of(self).next(); });
            },
        .get_last_error = [](ArrowArrayStream* self) { return Stream::of(self).error.c_str(); },
        .release =
            [](ArrowArrayStream* self) {
                delete &Stream::of(self);
                self->release = nullptr;
            },
        .private_data = new Stream{std::move(database), std::move(request)}};
}

}  // namespace furrow::query
