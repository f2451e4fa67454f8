// System.Reflection.Emit.DynamicMethod. Its CIL becomes the body of a stub, and so is interpreted, compiled and inlined
// like any other. A dynamic method lasts as long as its runtime.

#include "cil/body.hpp"
#include "corelib/reflection/reflection.hpp"
#include "metadata/signature.hpp"
#include "vm/calls/stub_builder.hpp"

namespace kiln::corelib {
namespace {

using cil::Op;
using metadata::BlobReader;
using metadata::ExceptionClause;

/// In a signature from `SignatureHelper`, these codes precede a type handle where a file would have a token.
constexpr auto embedded_type = static_cast<ElementType>(0x21);
constexpr auto embedded_modifier = static_cast<ElementType>(0x22);

Type* read_type(types::Loader& loader, BlobReader& reader, unsigned depth = 0) {
    if (depth > BlobReader::max_depth) reader.fail("a dynamic method's signature nests too deep");
    switch (ElementType kind = read_type_head(reader).kind) {
    case ElementType::ptr: return loader.pointer_to(read_type(loader, reader, depth + 1));
    case ElementType::byref: return loader.byref_to(read_type(loader, reader, depth + 1));
    case ElementType::sz_array: return loader.vector_of(read_type(loader, reader, depth + 1));
    case ElementType::pinned: return read_type(loader, reader, depth + 1);
    case ElementType::array: {
        Type* element = read_type(loader, reader, depth + 1);
        return loader.array_of(element, read_array_shape(reader).rank);
    }
    case ElementType::generic_inst: {
        Type* definition = read_type(loader, reader, depth + 1);
        std::vector<Type*> arguments(reader.count());
        for (Type*& argument : arguments) argument = read_type(loader, reader, depth + 1);
        return loader.instantiate(definition, arguments);
    }
    default:
        if (kind == embedded_type) return reader.read<TypeHandle>().type();
        if (kind == embedded_modifier) {
            reader.bytes(1 + sizeof(TypeHandle));
            return read_type(loader, reader, depth + 1);
        }
        if (Type* primitive = loader.primitive(kind)) return primitive;
        reader.fail("a dynamic method's signature has a type that is not allowed there");
    }
}

const types::Signature& read_signature(types::Loader& loader, metadata::Bytes blob) {
    BlobReader reader(blob);
    metadata::MethodSignatureHeader header = reader.method_header();
    Type* result = read_type(loader, reader);
    std::vector<Type*> parameters;
    while (parameters.size() < header.parameter_count) parameters.push_back(read_type(loader, reader));
    return *loader.intern(
        {result, parameters, header.has_this, header.explicit_this, static_cast<types::Convention>(header.kind)});
}

metadata::Bytes bytes_of(Array* array) { return {array->elements<uint8_t>(), array->length}; }

/// Copies the CIL that a `DynamicResolver` holds, replacing its tokens and offsets.
class Transcriber {
public:
    explicit Transcriber(vm::StubBuilder& code)
        : code_(code), resolver_(static_cast<Object*>(vm::stub_target(code.method))) {}

    void transcribe() {
        int32_t stack_size = 0, zeroes_locals = 0, clause_count = 0;
        metadata::Bytes cil =
            bytes_of(ask<Array*>(CoreMethod::resolver_code, &stack_size, &zeroes_locals, &clause_count));
        std::vector<ExceptionClause> clauses = read_clauses(clause_count);
        cil::Body body = cil::decode_body(cil, clauses);
        add_locals();
        labels_.resize(cil.size() + 1);
        for (const cil::Instruction& instruction : body.instructions) labels_[instruction.offset] = code_.new_label();
        labels_.back() = code_.new_label();
        for (const cil::Instruction& instruction : body.instructions) copy(instruction);
        code_.bind(labels_.back());
        for (const ExceptionClause& clause : clauses) copy(clause);
    }

private:
    struct Entity {
        TypeHandle type;
        Method* method;
        Field* field;
    };

    template <class Result = void, class... Args>
    Result ask(CoreMethod question, Args... arguments) {
        return vm::call<Result>(code_.thread, types::resolve(code_.loader(), question), resolver_, arguments...);
    }

    std::vector<ExceptionClause> read_clauses(int32_t count) {
        if (count != 0 && ask<Array*>(CoreMethod::resolver_raw_clauses) != nullptr) {
            vm::raise_unsupported(code_.thread, "exception clauses given through DynamicILInfo");
        }
        std::vector<ExceptionClause> clauses;
        for (int32_t i = 0; i < count; ++i) {
            uint32_t raw[6] = {};
            ask(CoreMethod::resolver_clause, i, &raw[0]);
            clauses.push_back({static_cast<metadata::ClauseKind>(raw[0]), raw[1], raw[2], raw[3], raw[4], raw[5]});
        }
        return clauses;
    }

    void add_locals() {
        BlobReader reader(bytes_of(ask<Array*>(CoreMethod::resolver_locals)));
        for (uint32_t count = read_list_header(reader); count > 0; --count) {
            bool pinned = peek_pinned(reader);
            code_.add_local(read_type(code_.loader(), reader), pinned);
        }
    }

    Entity resolve(Token token) {
        Entity entity{};
        ask(CoreMethod::resolver_token, token, &entity.type, &entity.method, &entity.field);
        return entity;
    }

    void copy_reference(const cil::Instruction& instruction) {
        using enum cil::OperandKind;
        cil::OperandKind kind = instruction.info().operand;
        Entity entity = resolve(instruction.token());
        if (entity.method != nullptr && (kind == method || kind == token)) {
            code_.emit(instruction.op, entity.method);
        } else if (entity.field != nullptr && (kind == field || kind == token)) {
            code_.emit(instruction.op, entity.field);
        } else if (entity.type.value != 0 && (kind == type || kind == token)) {
            code_.emit(instruction.op, entity.type.type());
        } else {
            throw cil::InvalidProgram(instruction.offset, "the token is of the wrong kind");
        }
    }

    template <class T>
    static T* present(T* found, const cil::Instruction& instruction) {
        if (found == nullptr) throw cil::InvalidProgram(instruction.offset, "the token is of the wrong kind");
        return found;
    }

    void copy(const cil::Instruction& instruction) {
        code_.bind(labels_[instruction.offset]);
        cil::OperandKind kind = instruction.info().operand;
        if (cil::is_target(kind)) {
            code_.emit(instruction.op, labels_[instruction.target()]);
        } else if (instruction.op == Op::switch_) {
            std::vector<cil::Label> targets;
            instruction.for_each_target([&](uint32_t target) { targets.push_back(labels_[target]); });
            code_.emit_switch(targets);
        } else if (instruction.op == Op::ldstr) {
            code_.load_string(
                present(ask<String*>(CoreMethod::resolver_string, instruction.token()), instruction)->view());
        } else if (instruction.op == Op::calli) {
            Array* blob = present(ask<Array*>(CoreMethod::resolver_signature, instruction.token(), 0), instruction);
            code_.emit(Op::calli, read_signature(code_.loader(), bytes_of(blob)));
        } else if (cil::is_token(kind)) {
            copy_reference(instruction);
        } else {
            code_.emit(instruction.op, instruction.operand);
        }
    }

    void copy(const ExceptionClause& clause) {
        cil::ClauseLabels labels{clause.kind, labels_[clause.try_offset], labels_[clause.try_end()],
                                 labels_[clause.handler_offset], labels_[clause.handler_end()]};
        if (clause.kind == metadata::ClauseKind::filter) labels.filter_begin = labels_[clause.filter_offset()];
        if (clause.kind == metadata::ClauseKind::catch_)
            labels.catch_type = code_.token_of(resolve(clause.catch_type()).type.type());
        code_.add_clause(labels);
    }

    vm::StubBuilder& code_;
    Object* resolver_;
    std::vector<cil::Label> labels_;  ///< by offset
};

struct DynamicMethods : vm::Part {
    explicit DynamicMethods(vm::Runtime& /*runtime*/) {}
    std::atomic<uint32_t> count{0};
};

/// Some programs compile an expression tree for every query, so from this many methods on, trees go to the framework's
/// interpreter. That is several times slower, but what it makes can be collected.
bool can_compile_expressions(Thread& thread) {
    constexpr uint32_t most_methods = 2000;
    return thread.runtime.part<DynamicMethods>().count < most_methods;
}

void generate(vm::StubBuilder& code) { Transcriber(code).transcribe(); }

void create(Thread& thread, QCallAssembly, const char* name, const uint8_t* signature, uint32_t size,
            OnStack<> resolver, OnStack<> result) {
    vm::keep_forever(thread, *resolver);
    ++thread.runtime.part<DynamicMethods>().count;
    Type* owner = vm::corelib_type(thread.runtime, "System.Reflection.Emit.DynamicMethod");
    const types::Signature& parsed = read_signature(thread.runtime.loader(), {signature, size});
    *result = method_info(thread, vm::make_stub(thread.runtime, owner, name, parsed, generate, *resolver));
}

bool is_dynamic(Method* method) { return !method->token() && method->owner()->name() == "DynamicMethod"; }
Object* get_resolver(Method* method) {
    return is_dynamic(method) ? static_cast<Object*>(vm::stub_target(method)) : nullptr;
}

/// Access is never checked, so CoreLib's module serves for anonymously hosted methods.
Object* get_anonymous_module(Thread& thread) { return module_object(thread, thread.runtime.loader().corelib()); }

/// Allows `DynamicMethod` although `RuntimeFeature.IsDynamicCodeSupported` is false; that flag implies dynamic
/// assemblies too.
void allow_dynamic_code() {}

[[noreturn]] void refuse_assembly(Thread& thread, OnStack<>, const void*, uint32_t, uint32_t, OnStack<>) {
    vm::raise_unsupported(thread, "dynamic assemblies (AssemblyBuilder and TypeBuilder)");
}

}  // namespace

void add_dynamic_method_natives(Natives& natives) {
    natives.add({
        qcall<create>("ModuleHandle_GetDynamicMethod"),
        leaf("System.RuntimeMethodHandle", "IsDynamicMethod", is_dynamic),
        leaf("System.RuntimeMethodHandle", "GetResolver", get_resolver),
        native<get_anonymous_module>("System.Reflection.Emit.DynamicMethod", "GetDynamicMethodsModule"),
        leaf("System.Reflection.Emit.AssemblyBuilder", "EnsureDynamicCodeSupported", allow_dynamic_code),
        native<can_compile_expressions>("System.Linq.Expressions.LambdaExpression", "get_CanCompileToIL"),
        qcall<refuse_assembly>("AppDomain_CreateDynamicAssembly"),
    });
}

}  // namespace kiln::corelib
