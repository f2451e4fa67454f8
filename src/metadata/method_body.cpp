#include "metadata/method_body.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/bits.hpp"

namespace kiln::metadata {
namespace {

constexpr uint8_t format_mask = 0x3, tiny_format = 0x2, fat_format = 0x3, more_sections = 0x8, init_locals = 0x10;
constexpr uint8_t section_kind_mask = 0x3F, clause_section = 0x1, fat_section = 0x40, another_section = 0x80;
constexpr size_t section_header_size = 4, max_tiny_code = 63, tiny_max_stack = 8;

struct FatHeader {
    uint8_t flags;
    uint8_t words;  ///< The header's size, in the high four bits.
    uint16_t max_stack;
    uint32_t code_size;
    uint32_t locals;
};

struct [[gnu::packed]] SmallClause {
    uint16_t flags, try_offset;
    uint8_t try_length;
    uint16_t handler_offset;
    uint8_t handler_length;
    uint32_t class_or_filter;
};

struct FatClause {
    uint32_t flags, try_offset, try_length, handler_offset, handler_length, class_or_filter;
};

class BodyReader {
public:
    BodyReader(Bytes bytes, const char* file) : bytes_(bytes), file_(file) {}

    MethodBody read() {
        uint8_t first = take(0, 1)[0];
        if ((first & format_mask) == tiny_format) {
            body_.code = take(1, first >> 2);
        } else if ((first & format_mask) == fat_format) {
            read_fat();
        } else {
            fail(fmt::format("0x{:02X} does not start a header", first));
        }
        body_.encoded = bytes_.first(end_);
        return std::move(body_);
    }

private:
    [[noreturn]] void fail(std::string_view cause) const {
        fail_image(file_, fmt::format("damaged method body: {}", cause));
    }

    Bytes take(size_t offset, size_t size) {
        end_ = offset + size;
        if (end_ > bytes_.size()) fail(fmt::format("it needs {} bytes, and {} remain", end_, bytes_.size()));
        return bytes_.subspan(offset, size);
    }

    void read_fat() {
        auto header = load_unaligned<FatHeader>(take(0, sizeof(FatHeader)).data());
        size_t header_size = size_t{4} * (header.words >> 4);
        if (header_size < sizeof(FatHeader)) fail("its header is too short");
        body_.fat_header = true;
        body_.init_locals = header.flags & init_locals;
        body_.max_stack = header.max_stack;
        body_.locals = Token(header.locals);
        body_.code = take(header_size, header.code_size);
        for (bool more = header.flags & more_sections; more;) more = read_section();
    }

    bool read_section() {
        size_t start = align_up(end_, 4);
        auto header = load_unaligned<uint32_t>(take(start, section_header_size).data());
        bool fat = header & fat_section;
        size_t size = fat ? header >> 8 : (header >> 8) & 0xFF;
        if ((header & section_kind_mask) != clause_section) {
            take(start, std::max(size, section_header_size));
        } else if (fat) {
            body_.fat_clauses = true;
            read_clauses<FatClause>(size);
        } else {
            read_clauses<SmallClause>(size);
        }
        return header & another_section;
    }

    /// Old compilers leave the header out of `section_size`; the division rounds either way to the same count.
    template <class Clause>
    void read_clauses(size_t section_size) {
        for (size_t count = section_size / sizeof(Clause); count > 0; --count) {
            auto clause = load_unaligned<Clause>(take(end_, sizeof(Clause)).data());
            uint32_t flags = clause.flags;
            if (flags == 3 || flags > 4) fail(fmt::format("{} is not a kind of exception clause", flags));
            body_.clauses.push_back({static_cast<ClauseKind>(flags), clause.try_offset, clause.try_length,
                                     clause.handler_offset, clause.handler_length, clause.class_or_filter});
        }
    }

    Bytes bytes_;
    const char* file_;
    size_t end_ = 0;
    MethodBody body_;
};

template <class T>
void append(std::vector<uint8_t>& out, T value) {
    out.resize(out.size() + sizeof(T));
    store_unaligned(out.data() + out.size() - sizeof(T), value);
}

bool fits_small(const ExceptionClause& clause) {
    return (clause.try_offset | clause.handler_offset) <= UINT16_MAX &&
           (clause.try_length | clause.handler_length) <= UINT8_MAX;
}

void write_clauses(const MethodBody& body, std::vector<uint8_t>& out) {
    size_t count = body.clauses.size();
    bool fat = body.fat_clauses || section_header_size + count * sizeof(SmallClause) > UINT8_MAX ||
               !std::all_of(body.clauses.begin(), body.clauses.end(), fits_small);
    size_t size = section_header_size + count * (fat ? sizeof(FatClause) : sizeof(SmallClause));
    if (size >> 24) throw Error("too many exception clauses for one method body");
    out.resize(align_up(out.size(), 4));
    append(out, static_cast<uint32_t>(size << 8 | clause_section | (fat ? fat_section : 0)));
    for (const ExceptionClause& c : body.clauses) {
        auto flags = static_cast<uint16_t>(c.kind);
        if (fat) {
            append(out,
                   FatClause{flags, c.try_offset, c.try_length, c.handler_offset, c.handler_length, c.class_or_filter});
        } else {
            append(out, SmallClause{flags, static_cast<uint16_t>(c.try_offset), static_cast<uint8_t>(c.try_length),
                                    static_cast<uint16_t>(c.handler_offset), static_cast<uint8_t>(c.handler_length),
                                    c.class_or_filter});
        }
    }
}

}  // namespace

MethodBody read_method_body(Bytes bytes, const char* file) { return BodyReader(bytes, file).read(); }

std::vector<uint8_t> write_method_body(const MethodBody& body) {
    std::vector<uint8_t> out;
    auto code_size = static_cast<uint32_t>(body.code.size());
    if (body.fat_header || body.locals || body.init_locals || !body.clauses.empty() ||
        body.max_stack > tiny_max_stack || code_size > max_tiny_code) {
        int flags = fat_format | (body.init_locals ? init_locals : 0) | (body.clauses.empty() ? 0 : more_sections);
        append(out, FatHeader{static_cast<uint8_t>(flags), sizeof(FatHeader) / 4 << 4, body.max_stack, code_size,
                              body.locals.value});
    } else {
        append(out, static_cast<uint8_t>(code_size << 2 | tiny_format));
    }
    out.insert(out.end(), body.code.begin(), body.code.end());
    if (!body.clauses.empty()) write_clauses(body, out);
    return out;
}

}  // namespace kiln::metadata
