// Expression trees and `dynamic` need a new delegate type when no `Func` or `Action` fits, as with a `ref` parameter.
// They would make it with a `TypeBuilder`. kiln writes a tiny assembly instead, which holds one generic delegate of
// the right shape: `(ref int, string*) -> void` is an instantiation of `void Delegate<T0, T1>(ref T0, T1*)`.

#include <fmt/core.h>

#include "corelib/reflection/reflection.hpp"
#include "metadata/image_writer.hpp"

namespace kiln::corelib {
namespace {

using metadata::BlobWriter;

constexpr uint32_t max_parameters = 1000;

/// A signature in which each type is replaced by a generic parameter, keeping pointers, byrefs and `void`.
struct Shape {
    void add(Type* type) {
        for (; type->is_byref() || type->is_pointer(); type = type->element()) {
            types.put(type->kind());
            name += type->is_byref() ? 'r' : 'p';
        }
        name += type->is_void() ? 'v' : 't';
        if (type->is_void()) {
            types.put(ElementType::void_);
            return;
        }
        types.put(ElementType::var).compressed(arguments.size());
        arguments.push_back(type->is_function_pointer() ? type->loader().known(Known::native_int) : type);
    }

    std::string name = "Snippets.";
    BlobWriter types;
    std::vector<Type*> arguments;
};

BlobWriter instance_signature(uint32_t parameter_count, const BlobWriter& types) {
    constexpr uint8_t has_this = 0x20;
    return BlobWriter().put(has_this).compressed(parameter_count).append(types.bytes());
}

std::vector<uint8_t> write_assembly(const Shape& shape, uint32_t parameter_count) {
    namespace method_flags = metadata::method_flags;
    metadata::ImageWriter image;
    const auto add_type = [&](uint32_t flags, std::string_view name, Token base) {
        return image.add_row(Table::type_def,
                             {flags, name, 0U, base, image.next_row(Table::field), image.next_row(Table::method_def)});
    };
    const auto add_method = [&](uint32_t flags, std::string_view name, const BlobWriter& signature) {
        image.add_row(Table::method_def, {0U, metadata::method_impl_flags::runtime, flags | metadata::access::public_,
                                          name, signature.bytes(), image.next_row(Table::param)});
    };

    image.add_row(Table::module, {0U, shape.name, 0U, 0U, 0U});
    image.add_row(Table::assembly, {0U, 0U, 0U, 0U, 0U, 0U, 0U, shape.name, 0U});
    const Token corelib =
        image.add_row(Table::assembly_ref, {0U, 0U, 0U, 0U, 0U, 0U, "System.Private.CoreLib", 0U, 0U});
    const Token base = image.add_row(Table::type_ref, {corelib, "MulticastDelegate", "System"});
    add_type(0, "<Module>", {});
    const Token type = add_type(metadata::type_flags::public_ | metadata::type_flags::sealed, "Delegate", base);
    add_method(method_flags::special_name | method_flags::rt_special_name, ".ctor",
               instance_signature(2, BlobWriter().put(ElementType::void_, ElementType::object, ElementType::i)));
    add_method(method_flags::virtual_ | method_flags::new_slot, "Invoke",
               instance_signature(parameter_count, shape.types));
    for (uint32_t i = 0; i < shape.arguments.size(); ++i) {
        image.add_row(Table::generic_param,
                      {i, metadata::generic_param_flags::allow_byref_like, type, fmt::format("T{}", i)});
    }
    return image.to_bytes();
}

/// `types` holds the parameters and then the result.
Object* make_delegate_type(Thread& thread, Array* types) {
    uint32_t count = types->length - 1;
    if (count > max_parameters) vm::raise_unsupported(thread, "delegates of more than 1,000 parameters");
    types::Loader& loader = thread.runtime.loader();
    auto type_at = [&](uint32_t index) {
        Object* type = types->elements<Object*>()[index];
        if (!type->type->is(Known::runtime_type))
            raise_resource(thread, "System.ArgumentException", "Argument_MustBeRuntimeType");
        return type_from(type);
    };
    Shape shape;
    shape.add(type_at(count));
    for (uint32_t i = 0; i < count; ++i) shape.add(type_at(i));
    Assembly* assembly = loader.find_loaded(shape.name);
    if (assembly == nullptr) assembly = loader.load_bytes(write_assembly(shape, count));
    Type* definition = assembly->get_type("", "Delegate");
    return vm::runtime_type(thread,
                            shape.arguments.empty() ? definition : loader.instantiate(definition, shape.arguments));
}

}  // namespace

void add_custom_delegate_natives(Natives& natives) {
    natives.add(
        {native<make_delegate_type>("System.Linq.Expressions.Compiler.DelegateHelpers", "MakeNewCustomDelegate")});
}

}  // namespace kiln::corelib
