// Expression trees and `dynamic` need a new delegate type when no `Func` or `Action` fits, as with a `ref` parameter.
// They would make it with a `TypeBuilder`. kiln writes a tiny assembly instead, which holds one generic delegate of
// the right shape: `(ref int, string*) -> void` is an instantiation of `void Delegate<T0, T1>(ref T0, T1*)`.

#include <fmt/core.h>

#include "corelib/reflection/reflection.hpp"

namespace kiln::corelib {
namespace {

/// Keeps every index of the image within two bytes.
constexpr uint32_t max_parameters = 1000;

struct Buffer : std::vector<uint8_t> {
    /// Each value takes the size of its type.
    template <class... T>
    Buffer& put(T... values) {
        (append(&values, sizeof(values)), ...);
        return *this;
    }
    Buffer& row(std::initializer_list<unsigned> cells) {
        for (unsigned cell : cells) put(static_cast<uint16_t>(cell));
        return *this;
    }
    Buffer& compressed(size_t value) {
        if (value >= 0x80) put(static_cast<uint8_t>(0x80 | value >> 8));
        return put(static_cast<uint8_t>(value));
    }
    Buffer& append(const void* bytes, size_t count) {
        for (size_t i = 0; i < count; ++i) push_back(static_cast<const uint8_t*>(bytes)[i]);
        return *this;
    }
    Buffer& pad_to(size_t offset) {
        resize(offset);
        return *this;
    }
    uint32_t end_offset() const { return static_cast<uint32_t>(size()); }
};

/// A signature with a generic parameter in place of each type, short of its pointers, byrefs and `void`.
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
    Buffer types;
    std::vector<Type*> arguments;
};

/// ECMA-335 II.24 and II.25, with no more than kiln's reader needs.
class ImageWriter {
public:
    Buffer write(const Shape& shape, uint32_t parameter_count) {
        write_tables(shape, parameter_count);
        return wrap_in_pe(metadata_root());
    }

private:
    unsigned string(std::string_view text) {
        uint32_t offset = strings_.end_offset();
        strings_.append(text.data(), text.size()).put('\0');
        return offset;
    }

    unsigned instance_signature(uint32_t parameter_count, const Buffer& types) {
        Buffer blob;
        blob.put(uint8_t{0x20}).compressed(parameter_count).append(types.data(), types.size());
        uint32_t offset = blobs_.end_offset();
        blobs_.compressed(blob.size()).append(blob.data(), blob.size());
        return offset;
    }

    void write_tables(const Shape& shape, uint32_t parameter_count) {
        namespace flags = metadata::method_flags;
        constexpr unsigned first_assembly_ref = 1 << 2 | 2, first_type_ref = 1 << 2 | 1, second_type_def = 2 << 1;
        constexpr unsigned runtime = metadata::method_impl_flags::runtime, visible = metadata::access::public_;
        auto arity = static_cast<uint32_t>(shape.arguments.size());
        const std::pair<Table, uint32_t> counts[] = {
            {Table::module, 1},   {Table::type_ref, 1},     {Table::type_def, 2},         {Table::method_def, 2},
            {Table::assembly, 1}, {Table::assembly_ref, 1}, {Table::generic_param, arity}};
        uint64_t present = 0;
        for (auto [table, count] : counts) present |= uint64_t{1} << static_cast<unsigned>(table);
        tables_.put(0U).row({2, 0x100}).put(present, ~uint64_t{0});
        for (auto [table, count] : counts) tables_.put(count);

        string("");
        blobs_.put('\0');
        unsigned name = string(shape.name);
        tables_.row({0, name, 0, 0, 0});
        tables_.row({first_assembly_ref, string("MulticastDelegate"), string("System")});
        tables_.put(0U).row({string("<Module>"), 0, 0, 1, 1});
        tables_.put(metadata::type_flags::public_ | metadata::type_flags::sealed);
        tables_.row({string("Delegate"), 0, first_type_ref, 1, 1});
        unsigned constructor =
            instance_signature(2, Buffer().put(ElementType::void_, ElementType::object, ElementType::i));
        tables_.put(0U).row(
            {runtime, visible | flags::special_name | flags::rt_special_name, string(".ctor"), constructor, 1});
        tables_.put(0U).row({runtime, visible | flags::virtual_ | flags::new_slot, string("Invoke"),
                             instance_signature(parameter_count, shape.types), 1});
        tables_.put(0U, uint64_t{0}, 0U).row({0, name, 0});
        tables_.put(uint64_t{0}, 0U).row({0, string("System.Private.CoreLib"), 0, 0});
        for (unsigned i = 0; i < arity; ++i) {
            tables_.row(
                {i, metadata::generic_param_flags::allow_byref_like, second_type_def, string(fmt::format("T{}", i))});
        }
    }

    Buffer metadata_root() {
        constexpr uint32_t streams_offset = 128;
        const std::pair<std::string_view, Buffer*> streams[] = {
            {"#~", &tables_}, {"#Strings", &strings_}, {"#Blob", &blobs_}};
        Buffer root, contents;
        root.append("BSJB", 4).row({1, 1}).put(0U, 12U).append("v4.0.30319\0", 12).row({0, std::size(streams)});
        for (auto [name, stream] : streams) {
            root.put(streams_offset + contents.end_offset(), stream->end_offset()).append(name.data(), name.size());
            root.pad_to(align_up(root.size() + 1, 4));
            contents.append(stream->data(), stream->size());
        }
        return root.pad_to(streams_offset).append(contents.data(), contents.size());
    }

    /// One section, whose addresses equal its file offsets.
    static Buffer wrap_in_pe(const Buffer& root) {
        constexpr uint32_t pe_header = 0x40, optional_header = pe_header + 24, optional_size = 224, section = 0x200;
        constexpr uint32_t cli_directory = optional_header + 208, cli_size = sizeof(metadata::PeFile::CliHeader);
        uint32_t size = cli_size + root.end_offset();
        Buffer file;
        file.append("MZ", 2).pad_to(pe_header - 4).put(pe_header);
        file.append("PE\0", 4).row({0x14C, 1}).put(0U, 0U, 0U).row({optional_size, 0, 0x10B});
        file.pad_to(cli_directory).put(section, cli_size);
        file.pad_to(optional_header + optional_size).append(".text\0\0", 8).put(size, section, size, section);
        file.pad_to(section).put(cli_size).row({2, 5});
        file.put(section + cli_size, root.end_offset(), metadata::PeFile::CliHeader::il_only);
        return file.pad_to(section + cli_size).append(root.data(), root.size());
    }

    Buffer tables_, strings_, blobs_;
};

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
    if (assembly == nullptr) assembly = loader.load_bytes(ImageWriter().write(shape, count));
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
