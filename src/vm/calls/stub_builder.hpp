#pragma once

#include <vector>

#include "cil/writer.hpp"
#include "importer/environment.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

struct Native;

/// Writes the CIL of a method that the runtime supplies. Nothing checks access, and locals start zeroed.
class StubBuilder : public cil::Writer {
public:
    StubBuilder(Thread& current, Method* target) : thread(current), method(target) {}

    using Writer::emit;
    StubBuilder& emit(cil::Op op, Type* type);
    StubBuilder& emit(cil::Op op, Method* callee);
    StubBuilder& emit(cil::Op op, Field* field);
    StubBuilder& emit(cil::Op op, const types::Signature& signature);
    metadata::Token token_of(Type* type);

    StubBuilder& load_string(std::u16string_view text);
    /// Pushes a native integer.
    StubBuilder& load_pointer(const void* pointer);
    /// Pushes the method's arguments from `first` on, where `this` is 0.
    StubBuilder& load_arguments(uint32_t first = 0);
    /// Calls C++ as a static method of `signature`. `native` must outlive the runtime; its names do not matter.
    StubBuilder& call_native(const Native& native, const types::Signature& signature);
    uint32_t add_local(Type* type, bool pinned = false);

    types::Loader& loader() const { return method->loader(); }
    const importer::StubBody* build();

    Thread& thread;
    Method* const method;

private:
    metadata::Token add_entity(metadata::Table table, const void* entity);

    std::vector<const void*> entities_;
    std::vector<types::Local> locals_;
};

using StubGenerator = void (*)(StubBuilder&);

/// A method whose CIL `generate` writes when it is first needed, from `stub_target(method)` and the signature. The same
/// arguments give the same method. Stack traces leave it out.
Method* make_stub(Runtime& runtime, Type* owner, std::string_view name, const types::Signature& signature,
                  StubGenerator generate, void* target = nullptr);

/// A method that is `native`, which must outlive the runtime.
Method* make_native_method(Runtime& runtime, Type* owner, const types::Signature& signature, const Native& native);

/// What `make_stub` was given.
void* stub_target(Method* stub);

}  // namespace kiln::vm
