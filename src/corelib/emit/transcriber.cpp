#include "corelib/emit/transcriber.hpp"

#include "cil/body.hpp"
#include "metadata/signature.hpp"
#include "support/error.hpp"

namespace kiln::corelib {
namespace {

using cil::Op;
using metadata::BlobReader;
using metadata::ExceptionClause;

/// In a signature from `SignatureHelper`, these codes precede a type handle where a file would have a token.
constexpr auto embedded_type = static_cast<ElementType>(0x21);
constexpr auto embedded_modifier = static_cast<ElementType>(0x22);

const types::Signature& read_signature(Assembly& module, BlobReader& reader, unsigned depth = 0);

Type* read_type(Assembly& module, BlobReader& reader, unsigned depth = 0) {
    if (++depth > BlobReader::max_depth) reader.fail("a dynamic method's signature nests too deep");
    types::Loader& loader = module.loader();
    switch (const metadata::TypeHead head = read_type_head(reader); head.kind) {
    case ElementType::class_:
    case ElementType::value_type: return module.resolve_type(head.token);
    case ElementType::ptr: return loader.pointer_to(read_type(module, reader, depth));
    case ElementType::byref: return loader.byref_to(read_type(module, reader, depth));
    case ElementType::sz_array: return loader.vector_of(read_type(module, reader, depth));
    case ElementType::fn_ptr: return loader.function_pointer(read_signature(module, reader, depth));
    case ElementType::cmod_opt:
    case ElementType::cmod_reqd:
    case ElementType::sentinel:
    case ElementType::pinned: return read_type(module, reader, depth);
    case ElementType::array: {
        Type* element = read_type(module, reader, depth);
        return loader.array_of(element, read_array_shape(reader).rank);
    }
    case ElementType::generic_inst: {
        Type* definition = read_type(module, reader, depth);
        std::vector<Type*> arguments(reader.count());
        for (Type*& argument : arguments) argument = read_type(module, reader, depth);
        return loader.instantiate(definition, arguments);
    }
    default:
        if (head.kind == embedded_modifier) {
            reader.bytes(1 + sizeof(TypeHandle));
            return read_type(module, reader, depth);
        }
        Type* type = head.kind == embedded_type ? reader.read<TypeHandle>().type() : loader.primitive(head.kind);
        if (type == nullptr) reader.fail("a dynamic method's signature has a type that is not allowed there");
        return type;
    }
}

/// The type of a parameter or a local.
Type* read_variable(Assembly& module, BlobReader& reader, unsigned depth = 0) {
    Type* type = read_type(module, reader, depth);
    if (type->is_void()) throw cil::InvalidProgram(0, "a parameter or a local is of type void");
    if (type->is_array()) type->complete();
    return type;
}

const types::Signature& read_signature(Assembly& module, BlobReader& reader, unsigned depth) {
    const metadata::MethodSignatureHeader header = reader.method_header();
    Type* result = read_type(module, reader, depth);
    std::vector<Type*> parameters;
    while (parameters.size() < header.parameter_count) parameters.push_back(read_variable(module, reader, depth));
    return *module.loader().intern(
        {result, parameters, header.has_this, header.explicit_this, static_cast<types::Convention>(header.kind)});
}

/// A copy, since the array may move.
std::vector<uint8_t> bytes_of(Array* array) {
    if (array == nullptr) return {};
    return {array->elements<uint8_t>(), array->elements<uint8_t>() + array->length};
}

/// Reads an exception section as `DynamicILInfo` takes it (ECMA-335 II.25.4.5).
std::vector<ExceptionClause> read_section(metadata::Bytes section, int32_t count) {
    constexpr uint8_t fat_format = 0x40;
    BlobReader in(section);
    const bool is_fat = (in.bytes(4)[0] & fat_format) != 0;
    constexpr size_t fat_size = 24, small_size = 12;
    if (in.rest().size() < count * (is_fat ? fat_size : small_size))
        throw cil::InvalidProgram(0, "the exception clauses are cut short");
    const auto offset = [&] { return is_fat ? in.read<uint32_t>() : in.read<uint16_t>(); };
    const auto length = [&] { return is_fat ? in.read<uint32_t>() : in.byte(); };
    std::vector<ExceptionClause> clauses;
    for (; count > 0; --count) {
        clauses.push_back(
            {static_cast<metadata::ClauseKind>(offset()), offset(), length(), offset(), length(), in.read<uint32_t>()});
        if (clauses.back().kind > metadata::ClauseKind::finally && clauses.back().kind != metadata::ClauseKind::fault) {
            throw cil::InvalidProgram(0, "an exception clause is of no known kind");
        }
    }
    return clauses;
}

/// Copies the CIL that a `DynamicResolver` holds, replacing its tokens and offsets.
class Transcriber {
public:
    Transcriber(vm::StubBuilder& code, Object* resolver)
        : code_(code), module_(*code.method->assembly()), resolver_(resolver) {}

    void transcribe() {
        int32_t stack_size = 0, zeroes_locals = 0, clause_count = 0;
        const std::vector<uint8_t> cil =
            bytes_of(ask<Array*>(CoreMethod::resolver_code, &stack_size, &zeroes_locals, &clause_count));
        add_locals();
        std::vector<ExceptionClause> clauses = read_clauses(clause_count);
        cil::Body body = cil::decode_body(cil, clauses);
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
        if (count == 0) return {};
        if (Array* section = ask<Array*>(CoreMethod::resolver_raw_clauses))
            return read_section(bytes_of(section), count);
        std::vector<ExceptionClause> clauses;
        for (int32_t i = 0; i < count; ++i) {
            uint32_t raw[6] = {};
            ask(CoreMethod::resolver_clause, i, &raw[0]);
            clauses.push_back({static_cast<metadata::ClauseKind>(raw[0]), raw[1], raw[2], raw[3], raw[4], raw[5]});
        }
        return clauses;
    }

    void add_locals() {
        const std::vector<uint8_t> signature = bytes_of(ask<Array*>(CoreMethod::resolver_locals));
        BlobReader reader(signature);
        if (!is_locals_signature(reader)) reader.fail("a dynamic method's locals have another kind of signature");
        for (uint32_t count = read_locals_header(reader); count > 0; --count) {
            bool pinned = peek_pinned(reader);
            code_.add_local(read_variable(module_, reader), pinned);
        }
    }

    [[noreturn]] static void fail_token(Token token) {
        fail<metadata::BadImage>("The token {:#010x} of a dynamic method is of the wrong kind.", token.value);
    }

    Entity resolve(Token token) {
        Entity entity{};
        ask(CoreMethod::resolver_token, token, &entity.type, &entity.method, &entity.field);
        const Table table = token.table();
        const bool fits = entity.method != nullptr
                              ? table == Table::method_def || table == Table::method_spec || table == Table::member_ref
                          : entity.field != nullptr
                              ? table == Table::field || table == Table::member_ref
                              : table == Table::type_def || table == Table::type_ref || table == Table::type_spec;
        if (!fits) fail_token(token);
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
            fail_token(instruction.token());
        }
    }

    template <class T>
    static T* present(T* found, const cil::Instruction& instruction) {
        if (found == nullptr) fail_token(instruction.token());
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
            code_.emit(Op::calli, read_dynamic_signature(module_, bytes_of(blob)));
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
        if (clause.kind == metadata::ClauseKind::catch_) {
            Type* caught = resolve(clause.catch_type()).type.type();
            if (caught == nullptr) fail_token(clause.catch_type());
            labels.catch_type = code_.token_of(caught);
        }
        code_.add_clause(labels);
    }

    vm::StubBuilder& code_;
    Assembly& module_;
    Object* resolver_;
    std::vector<cil::Label> labels_;  ///< by offset
};

}  // namespace

const types::Signature& read_dynamic_signature(Assembly& module, metadata::Bytes blob) {
    BlobReader reader(blob);
    return read_signature(module, reader);
}

void transcribe(vm::StubBuilder& code, Object* resolver) { Transcriber(code, resolver).transcribe(); }

}  // namespace kiln::corelib
