#pragma once

#include <span>
#include <vector>

#include "vm/cache/record.hpp"

namespace kiln::vm::cache {

/// A name for something of a runtime that means the same in every process: an index into the `SymbolTable`.
using Symbol = uint32_t;
inline constexpr Symbol no_symbol = UINT32_MAX;

/// A symbol is one of these, followed by the words that its comment lists. Types, methods and fields there are symbols.
enum class Kind : uint32_t {
    // Types
    type_definition,  // row of the assembly, token
    instantiation,    // definition, arguments...
    vector,           // element
    array,            // element, rank
    pointer,          // element
    byref,            // element
    complete_type,    // type

    // Members
    method,          // type, token
    generic_method,  // definition, arguments...
    array_method,    // type, MethodKind, number of parameters
    unboxing_entry,  // method
    own_cil,         // method
    filter,          // method, stub kind
    open_thunk,      // type of a delegate
    field,           // type, token

    // Other addresses
    statics,              // type
    initialization_flag,  // type
    field_data,           // field
    literal,              // text
    runtime_type,         // type
    static_object,        // type, offset in its statics, the object's type, and an array's length or a string's text
    own_code,
    fixture,  // index in `fixtures_of`
    native,   // method, Implementation::Kind
    stub,     // index in `Backend::stubs`

    // Conditions, which have no address but fail to resolve unless they hold
    initialized,     // type
    static_value,    // type, offset in its statics, size, the bytes
    thread_statics,  // type, its index
    same_stub,       // method, two words of `fingerprint_of`
    dispatch_key,    // method; resolving it makes it hold
};

/// The definitions of the stored symbols, followed by new ones. Any thread may read a stored one at any time.
class SymbolTable {
public:
    /// The record must outlive the table.
    void read(RecordReader& in);
    void write(RecordWriter& out) const;

    uint32_t stored_count() const { return static_cast<uint32_t>(stored_ends_.size()); }
    std::span<const uint32_t> definition(Symbol symbol) const;
    /// Equal definitions give one symbol.
    Symbol intern(std::span<const uint32_t> words);

private:
    struct Bucket {
        Symbol symbol = no_symbol;
        uint32_t hash = 0;
    };

    void grow();
    uint32_t count() const { return stored_count() + static_cast<uint32_t>(ends_.size()); }
    Bucket& bucket_of(std::span<const uint32_t> words);

    std::span<const uint32_t> stored_words_;
    std::span<const uint32_t> stored_ends_;
    std::vector<uint32_t> words_;
    std::vector<uint32_t> ends_;
    std::vector<Bucket> buckets_;
};

}  // namespace kiln::vm::cache
