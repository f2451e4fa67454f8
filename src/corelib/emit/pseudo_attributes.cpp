// Pseudo custom attributes (ECMA-335 II.21.2.1), which a compiler turns into flags and rows of other tables.

#include <bit>
#include <optional>

#include "corelib/emit/emit.hpp"
#include "metadata/signature.hpp"

namespace kiln::corelib {
namespace {

using metadata::BlobReader;
using metadata::BlobWriter;
namespace columns = metadata::columns;
namespace impl_flags = metadata::method_impl_flags;
namespace pinvoke_flags = metadata::pinvoke_flags;
namespace type_flags = metadata::type_flags;

constexpr std::string_view interop = "System.Runtime.InteropServices";
constexpr std::string_view compiler = "System.Runtime.CompilerServices";

/// The column of a row's flags.
unsigned flags_column(Table table) { return table == Table::method_def ? unsigned{columns::MethodDefRow::flags} : 0; }

/// An attribute that sets one flag.
struct FlagAttribute {
    metadata::TypeName name;
    Table target;
    uint32_t flag;
};

constexpr FlagAttribute flag_attributes[] = {
    {{"System", "SerializableAttribute"}, Table::type_def, type_flags::serializable},
    {{"System", "NonSerializedAttribute"}, Table::field, metadata::field_flags::not_serialized},
    {{interop, "ComImportAttribute"}, Table::type_def, type_flags::import},
    {{interop, "InAttribute"}, Table::param, metadata::param_flags::in},
    {{interop, "OutAttribute"}, Table::param, metadata::param_flags::out},
    {{interop, "OptionalAttribute"}, Table::param, metadata::param_flags::optional},
    {{compiler, "SpecialNameAttribute"}, Table::type_def, type_flags::special_name},
    {{compiler, "SpecialNameAttribute"}, Table::method_def, metadata::method_flags::special_name},
    {{compiler, "SpecialNameAttribute"}, Table::field, metadata::field_flags::special_name},
    {{compiler, "SpecialNameAttribute"}, Table::property, metadata::property_flags::special_name},
    {{compiler, "SpecialNameAttribute"}, Table::event, metadata::property_flags::special_name},
};

/// A number or a string: these attributes have no other arguments, and their enums have 32 bits.
struct Argument {
    uint32_t number = 0;
    std::string_view text;
};

/// One use of an attribute.
class Use {
public:
    Use(Thread& thread, QCallBuilder module, Token target, Token constructor, metadata::Bytes value)
        : thread_(thread),
          module_(module),
          tables_(module.tables()),
          target_(target),
          constructor_(constructor),
          value_(value) {}

    /// False if the attribute is an ordinary one.
    bool apply(const metadata::TypeName& name) {
        name_ = name.name;
        bool is_flag = false;
        for (const FlagAttribute& each : flag_attributes) {
            if (each.name != name) continue;
            if (each.target == target_.table()) return set_flags(0, each.flag), true;
            is_flag = true;
        }
        require(!is_flag, "cannot be applied here");
        const Handler handler = handler_for(name);
        if (handler != nullptr) (this->*handler)();
        return handler != nullptr;
    }

private:
    using Handler = void (Use::*)();

    static Handler handler_for(const metadata::TypeName& name) {
        constexpr std::pair<metadata::TypeName, Handler> handlers[] = {
            {{interop, "DllImportAttribute"}, &Use::dll_import},
            {{interop, "FieldOffsetAttribute"}, &Use::field_offset},
            {{interop, "MarshalAsAttribute"}, &Use::marshal_as},
            {{interop, "PreserveSigAttribute"}, &Use::keep_signature},
            {{interop, "StructLayoutAttribute"}, &Use::struct_layout},
            {{compiler, "MethodImplAttribute"}, &Use::method_impl},
        };
        for (const auto& [known, handler] : handlers) {
            if (known == name) return handler;
        }
        return nullptr;
    }

    void require(bool holds, std::string_view complaint = "has an invalid argument") const {
        if (!holds) vm::raise(thread_, "System.ArgumentException", fmt::format("{} {}.", name_, complaint));
    }

    static Argument read_argument(BlobReader& in, ElementType kind) {
        constexpr auto type_name = static_cast<ElementType>(0x50);
        if (kind == ElementType::string || kind == type_name) return {.text = in.serialized_string()};
        if (kind == ElementType::boolean) return {in.byte()};
        return {kind == ElementType::i2 ? in.read<uint16_t>() : in.read<uint32_t>()};
    }

    /// Checks the target, and reads the one positional argument, if there is one, and the named arguments.
    void read(std::initializer_list<Table> targets) {
        constexpr auto enum_name = static_cast<ElementType>(0x55);
        require(std::ranges::find(targets, target_.table()) != targets.end(), "cannot be applied here");
        BlobReader signature = module_.image().reader(module_.image().member_ref(constructor_).signature());
        const bool has_argument = signature.method_header().parameter_count != 0;
        signature.skip_type();
        try {
            BlobReader in(value_);
            require(in.read<uint16_t>() == 1, "has a damaged value");
            if (has_argument) first_ = read_argument(in, peek_type_kind(signature));
            for (unsigned count = in.at_end() ? 0 : in.read<uint16_t>(); count > 0; --count) {
                in.byte();  // a field or a property
                const ElementType kind = in.element();
                if (kind == enum_name) in.serialized_string();
                const std::string_view name = in.serialized_string();
                named_[name] = read_argument(in, kind);
            }
        } catch (const metadata::BadImage&) {
            require(false, "has a damaged value");
        }
    }

    std::optional<uint32_t> number(std::string_view name) const {
        const auto found = named_.find(name);
        return found != named_.end() ? std::optional(found->second.number) : std::nullopt;
    }

    std::string_view text(std::string_view name, std::string_view absent = {}) const {
        const auto found = named_.find(name);
        return found != named_.end() ? found->second.text : absent;
    }

    void set_flags(uint32_t mask, uint32_t flags) {
        tables_.set_flags(target_, flags_column(target_.table()), mask, flags);
    }
    void set_impl_flags(uint32_t mask, uint32_t flags) {
        tables_.set_flags(target_, columns::MethodDefRow::impl_flags, mask, flags);
    }

    void keep_signature() {
        require(target_.table() == Table::method_def, "cannot be applied here");
        set_impl_flags(0, impl_flags::preserve_sig);
    }

    void method_impl() {
        using namespace impl_flags;
        constexpr uint32_t options = unmanaged | no_inlining | forward_ref | synchronized | no_optimization |
                                     preserve_sig | aggressive_inlining | aggressive_optimization | internal_call |
                                     async;
        read({Table::method_def});
        const std::optional<uint32_t> code_type = number("MethodCodeType");
        require((first_.number & ~options) == 0 && code_type.value_or(0) <= code_type_mask);
        set_impl_flags(code_type ? code_type_mask : 0, first_.number | code_type.value_or(0));
    }

    void field_offset() {
        read({Table::field});
        require(first_.number <= INT32_MAX);
        tables_.put_row(Table::field_layout, {first_.number, target_});
    }

    void struct_layout() {
        enum LayoutKind : uint32_t { sequential = 0, explicit_ = 2, automatic = 3 };
        enum CharSet : uint32_t { ansi = 2, auto_char = 4 };
        read({Table::type_def});
        const uint32_t kind = first_.number;
        const std::optional<uint32_t> pack = number("Pack"), size = number("Size"), char_set = number("CharSet");
        require(kind == sequential || kind == explicit_ || kind == automatic);
        require(pack.value_or(0) <= 128 && std::popcount(pack.value_or(0)) <= 1 && size.value_or(0) <= INT32_MAX);
        require(!char_set || (*char_set >= ansi && *char_set <= auto_char));
        set_flags(type_flags::layout_mask, kind == sequential  ? type_flags::sequential_layout
                                           : kind == explicit_ ? type_flags::explicit_layout
                                                               : type_flags::auto_layout);
        if (char_set) set_flags(type_flags::string_format_mask, (*char_set - ansi) * type_flags::unicode);
        if (!pack && !size) return;
        const metadata::Image& image = module_.image();
        const Token earlier = image.class_layout_of(target_);
        tables_.put_row(Table::class_layout,
                        {pack.value_or(earlier ? image.class_layout(earlier).packing_size() : 0),
                         size.value_or(earlier ? image.class_layout(earlier).class_size() : 0), target_});
    }

    void dll_import() {
        using namespace pinvoke_flags;
        read({Table::method_def});
        require(!first_.text.empty());
        const auto either = [&](std::string_view name, uint32_t if_true, uint32_t if_false) {
            const std::optional<uint32_t> value = number(name);
            return !value ? 0 : *value != 0 ? if_true : if_false;
        };
        // `CallingConvention` and `CharSet` count from 1, in the order of the flags.
        const uint32_t flags = (number("CallingConvention").value_or(1) * winapi & convention_mask) |
                               ((std::max(number("CharSet").value_or(1), 1U) - 1) * ansi & char_set_mask) |
                               either("ExactSpelling", no_mangle, 0) | either("SetLastError", set_last_error, 0) |
                               either("BestFitMapping", best_fit, no_best_fit) |
                               either("ThrowOnUnmappableChar", throw_on_unmappable, no_throw_on_unmappable);
        set_import(module_, target_, first_.text, text("EntryPoint", module_.image().method_def(target_).name()),
                   flags);
        set_impl_flags(impl_flags::preserve_sig, number("PreserveSig").value_or(1) != 0 ? impl_flags::preserve_sig : 0);
    }

    /// II.23.4.
    BlobWriter marshalling_descriptor() const {
        enum : uint32_t { fixed_string = 0x17, unknown = 0x19, dispatch = 0x1A, interface = 0x1C, safe_array = 0x1D };
        enum : uint32_t { fixed_array = 0x1E, array = 0x2A, custom = 0x2C, no_type = 0x50 };
        BlobWriter out;
        const auto put = [&](std::optional<uint32_t> value) {
            require(value.value_or(0) < 0x20000000);
            if (value) out.compressed(*value);
        };
        const auto put_text = [&](std::string_view value) { out.compressed(value.size()).text(value); };
        const std::optional<uint32_t> size = number("SizeConst"), index = number("SizeParamIndex");
        const bool is_field = target_.table() == Table::field;
        put(first_.number);
        switch (first_.number) {
        case unknown:
        case dispatch:
        case interface: put(number("IidParameterIndex")); break;
        case fixed_string:
            require(is_field && size && !index);
            put(size);
            break;
        case fixed_array:
            require(is_field && !index);
            put(size.value_or(1));
            put(number("ArraySubType"));
            break;
        case safe_array:
            put(number("SafeArraySubType"));
            if (number("SafeArraySubType") && number("SafeArrayUserDefinedSubType"))
                put_text(text("SafeArrayUserDefinedSubType"));
            break;
        case array:
            put(number("ArraySubType").value_or(no_type));
            if (index || size) put(index.value_or(0));
            put(size);
            if (size) put(index.has_value());
            break;
        case custom:
            require(number("MarshalType") || number("MarshalTypeRef"));
            for (std::string_view part : {{}, {}, text("MarshalType", text("MarshalTypeRef")), text("MarshalCookie")})
                put_text(part);
            break;
        default: break;
        }
        return out;
    }

    void set_marshalling(Token parent, const BlobWriter& descriptor) {
        tables_.put_row(Table::field_marshal, {parent, descriptor.bytes()});
        tables_.set_flags(
            parent, flags_column(parent.table()), 0,
            parent.table() == Table::field ? metadata::field_flags::has_marshal : metadata::param_flags::has_marshal);
    }

    /// On a property, it describes the getter's result and the setter's last parameter.
    void marshal_as() {
        read({Table::field, Table::param, Table::property});
        const BlobWriter descriptor = marshalling_descriptor();
        if (target_.table() != Table::property) return set_marshalling(target_, descriptor);
        const metadata::Image& image = module_.image();
        for (Token row : image.method_semantics_of(target_)) {
            const auto accessor = image.method_semantics(row);
            if (accessor.semantics() > metadata::semantics::getter) continue;
            const uint32_t last =
                image.reader(image.method_def(accessor.method()).signature()).method_header().parameter_count;
            const uint32_t position = accessor.semantics() == metadata::semantics::getter ? 0 : last;
            for (Token parameter : image.params_of(accessor.method())) {
                if (image.param(parameter).sequence() == position) set_marshalling(parameter, descriptor);
            }
        }
    }

    Thread& thread_;
    QCallBuilder module_;
    metadata::TableBuilder& tables_;
    Token target_;
    Token constructor_;
    metadata::Bytes value_;
    std::string_view name_;
    Argument first_;
    std::map<std::string_view, Argument> named_;
};

}  // namespace

bool apply_pseudo_attribute(Thread& thread, QCallBuilder module, Token target, Token constructor,
                            metadata::Bytes value) {
    if (constructor.table() != Table::member_ref) return true;
    const Token type = module.image().member_ref(constructor).parent();
    if (type.table() != Table::type_ref) return true;
    const metadata::TypeName name = module.image().type_name(type);
    if (name == metadata::TypeName{"System.Security", "SuppressUnmanagedCodeSecurityAttribute"}) {
        if (target.table() == Table::type_def) module.tables().set_flags(target, 0, 0, type_flags::has_security);
        if (target.table() == Table::method_def) {
            module.tables().set_flags(target, flags_column(Table::method_def), 0, metadata::method_flags::has_security);
        }
    }
    return !Use(thread, module, target, constructor, value).apply(name);
}

}  // namespace kiln::corelib
