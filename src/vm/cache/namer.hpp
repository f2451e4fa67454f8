#pragma once

#include <array>

#include "importer/environment.hpp"
#include "vm/cache/assembly_table.hpp"
#include "vm/cache/symbols.hpp"

namespace kiln::vm::cache {

/// Makes the symbols of one record, and gathers the assemblies that they involve. Each function gives `no_symbol` if
/// the thing, or a part of it, has no name that another process would understand.
class Namer {
public:
    Namer(SymbolTable& symbols, AssemblyTable& assemblies) : symbols_(symbols), assemblies_(assemblies) {}

    Symbol name(Type* type);
    Symbol name(Method* method);
    Symbol name(Field* field);
    /// As generated code needs it: complete, if it is so now.
    Symbol name_for_code(Type* type);
    /// `words` may not hold `no_symbol`; `rest` may hold anything.
    Symbol make(Kind kind, std::initializer_list<uint32_t> words, std::span<const uint32_t> rest = {});

    Dependencies dependencies;

private:
    Symbol instantiate(Kind kind, Symbol definition, types::TypeList arguments);
    Symbol name_stub(Method* method);

    SymbolTable& symbols_;
    AssemblyTable& assemblies_;
    std::vector<uint32_t> words_;
    std::pair<Type*, Symbol> last_type_{};
    uint32_t types_named_ = 0;
};

/// What the importer and the backend refer to without asking the runtime, outside kiln's own code.
std::array<const void*, 5> fixtures_of(Runtime& runtime);

/// Its length, and then two characters to a word.
std::vector<uint32_t> words_of(std::u16string_view text);

/// The same in every process, whatever the content of the assemblies. Different ones may share a hash.
uint64_t stable_hash(Type* type);
uint64_t stable_hash(Method* method);

/// A hash of generated CIL and of all that it names, which may depend on the runtime's settings.
uint64_t fingerprint_of(const importer::StubBody& body);

/// Calls `visit` with each `Type*`, `Method*`, `Field*`, `const Signature*` and `const Bytes*` that the CIL names.
template <class Visit>
void for_each_entity(const importer::StubBody& body, const Visit& visit) {
    using metadata::Table;
    for (const types::Local& local : body.locals) visit(local.type);
    for (uint32_t offset = 0; offset < body.code.size();) {
        const cil::Instruction instruction = cil::decode(body.code, offset);
        offset = instruction.next;
        if (instruction.info().operand < cil::OperandKind::type) continue;
        void* entity = const_cast<void*>(body.entities[instruction.token().row() - 1]);
        switch (instruction.token().table()) {
        case Table::type_def: visit(static_cast<Type*>(entity)); break;
        case Table::method_def: visit(static_cast<Method*>(entity)); break;
        case Table::field: visit(static_cast<Field*>(entity)); break;
        case Table::stand_alone_sig: visit(static_cast<const types::Signature*>(entity)); break;
        default: visit(static_cast<const metadata::Bytes*>(entity)); break;
        }
    }
}

}  // namespace kiln::vm::cache
