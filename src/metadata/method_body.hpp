#pragma once

#include <vector>

#include "metadata/bad_image.hpp"
#include "metadata/token.hpp"

namespace kiln::metadata {

enum class ClauseKind : uint8_t { catch_ = 0, filter = 1, finally = 2, fault = 4 };

/// Offsets are in bytes of CIL, and not yet checked against the code: `cil::decode_body` does that.
struct ExceptionClause {
    ClauseKind kind = ClauseKind::catch_;
    uint32_t try_offset = 0;
    uint32_t try_length = 0;
    uint32_t handler_offset = 0;
    uint32_t handler_length = 0;
    uint32_t class_or_filter = 0;

    uint32_t try_end() const { return try_offset + try_length; }
    uint32_t handler_end() const { return handler_offset + handler_length; }
    Token catch_type() const { return Token(class_or_filter); }
    uint32_t filter_offset() const { return class_or_filter; }
};

/// ECMA-335 II.25.4.
struct MethodBody {
    Bytes code;
    std::vector<ExceptionClause> clauses;  ///< Inner before outer.
    Token locals;                          ///< A StandAloneSig, or nil.
    uint16_t max_stack = 8;
    bool init_locals = false;
    bool fat_header = false;   ///< Use the wide form even if the narrow one would do.
    bool fat_clauses = false;  ///< Likewise.
    Bytes encoded;             ///< All that was read: header, code and clauses.
};

/// `bytes` starts at the header and may run past the body. `file` names it in errors.
MethodBody read_method_body(Bytes bytes, const char* file = "");
std::vector<uint8_t> write_method_body(const MethodBody& body);

}  // namespace kiln::metadata
