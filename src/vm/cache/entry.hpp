#pragma once

#include "ir/function.hpp"
#include "vm/cache/namer.hpp"
#include "vm/cache/recording.hpp"
#include "vm/cache/resolver.hpp"

// A record about one method:
//
//     | dependencies | symbols | objects | payload |
//
// It can be used once every one of its symbols resolves. The first is the method's own.

namespace kiln::vm::cache {

/// An address, by its symbol's position in the entry.
struct Reference {
    uint32_t position;
    int32_t offset;
};

/// The payload is written to this, as to any record.
class EntryWriter : public RecordWriter {
public:
    EntryWriter(Runtime& runtime, SymbolTable& symbols, AssemblyTable& assemblies, Method* method);

    /// Takes on the conditions under which `function` was made, and learns the addresses in it.
    void add_compilation(const ir::Function& function, std::span<const Note> notes);

    Reference refer_to(Symbol symbol, int32_t offset = 0);
    /// For a word of the function's code. Empty if it is a plain number.
    std::optional<Reference> refer_to_value(uint64_t word);

    /// The entry cannot be stored.
    void give_up() { has_failed_ = true; }
    /// Empty if anything had no name.
    std::optional<Bytes> finish();

    Namer namer;

private:
    /// Something of which the code may have the address, or one near it.
    struct Root {
        Note note;
        std::optional<uint32_t> position;
    };
    struct Place {
        int64_t address;
        Root* root;  ///< null if there are several
    };

    Symbol name(const Note& note);
    Symbol name_static(const Note& note);
    void add_condition(const Note& note);
    void add_objects();
    void add_origin(ir::Addresses::Origin origin);
    Root* root_at(int64_t address);
    Place* derived_place(int64_t address);

    Runtime& runtime_;
    AssemblyTable& assemblies_;
    std::vector<Symbol> symbols_;
    std::vector<uint32_t> objects_;  ///< pairs of a position, and that of the first symbol for the same object
    ir::Addresses addresses_;
    std::vector<Root> roots_;     ///< by address
    std::vector<Place> derived_;  ///< by address
    bool has_failed_ = false;
};

/// A stored entry, whose payload is read from `in`.
class Entry {
public:
    explicit Entry(Bytes record) : record_(std::move(record)), in(record_), dependencies(Dependencies::read(in)) {}

    /// Call it first, and only if the dependencies are unchanged. False if the entry cannot be used, now or ever.
    bool resolve(Thread& thread, Resolver& resolver, Method* method);

    template <class T = void>
    T* at(Reference reference) const {
        return reinterpret_cast<T*>(static_cast<std::byte*>(addresses_[reference.position]) + reference.offset);
    }

private:
    Bytes record_;
    std::vector<void*> addresses_;

public:
    RecordReader in;
    Dependencies dependencies;
};

}  // namespace kiln::vm::cache
