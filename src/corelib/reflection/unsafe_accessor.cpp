// The bodies of `extern` methods that are marked `[UnsafeAccessor]`.

#include <algorithm>

#include "corelib/reflection/reflection.hpp"
#include "support/error.hpp"
#include "vm/calls/stub_builder.hpp"

namespace kiln::corelib {
namespace {

using cil::Op;

constexpr std::string_view compiler_services = "System.Runtime.CompilerServices";

/// `UnsafeAccessorKind`.
enum class Kind : int32_t { constructor, method, static_method, field, static_field };

class AccessorWriter {
public:
    explicit AccessorWriter(vm::StubBuilder& code)
        : code_(code), accessor_(code.method), image_(accessor_->assembly()->image()), name_(accessor_->name()) {
        read_attribute();
        const types::Signature& signature = accessor_->signature();
        types_.push_back(signature.result);
        types_.insert(types_.end(), signature.parameters.begin(), signature.parameters.end());
        declared_ = types_;
        substitute_named_types();
    }

    void write() {
        bool is_constructor = kind_ == Kind::constructor;
        if (!accessor_->is_static() || (!is_constructor && types_.size() < 2)) refuse();
        Type* first = types_[is_constructor ? 0 : 1];
        Type* owner = first->is_byref() ? first->element() : first;
        bool needs_instance = kind_ == Kind::method || kind_ == Kind::field;
        if (owner->is_type_desc() || owner->is_void() || (is_constructor && first->is_byref())) refuse();
        if (needs_instance && owner->is_value_type() && !first->is_byref()) refuse();

        if (needs_instance) load_argument(1);
        if (needs_instance && first->is_byref() && owner->is_reference()) code_.emit(Op::ldind_ref);
        if (kind_ == Kind::field || kind_ == Kind::static_field) {
            write_field(owner);
        } else {
            write_call(owner);
        }
        code_.emit(Op::ret);
    }

private:
    [[noreturn]] static void refuse() { throw metadata::BadImage("Invalid usage of UnsafeAccessorAttribute."); }

    void read_attribute() {
        metadata::BlobReader reader =
            image_.reader(*accessor_->attribute(compiler_services, "UnsafeAccessorAttribute"));
        reader.read<uint16_t>();
        kind_ = reader.read<Kind>();
        if (kind_ < Kind::constructor || kind_ > Kind::static_field) refuse();
        if (reader.read<uint16_t>() != 0) {
            reader.bytes(2);
            reader.serialized_string();
            if (std::string_view given = reader.serialized_string(); given.data() != nullptr) name_ = given;
        }
        if (kind_ == Kind::constructor) name_ = ".ctor";
    }

    /// `[UnsafeAccessorType("...")]` names the real type of a parameter or result that is declared as `object`.
    void substitute_named_types() {
        for (Token parameter : image_.params_of(accessor_->token())) {
            Token attribute = image_.find_attribute(parameter, compiler_services, "UnsafeAccessorTypeAttribute");
            if (!attribute) continue;
            metadata::BlobReader reader = image_.reader(image_.custom_attribute(attribute).value());
            reader.read<uint16_t>();
            uint32_t position = image_.param(parameter).sequence();
            if (position >= types_.size()) refuse();
            Type* named = resolve(reader.serialized_string());
            Type* declared = types_[position];
            if (named->is_value_type() || (position == 0 && named->is_byref())) {
                vm::raise(code_.thread, "System.NotSupportedException",
                          "Invalid usage of UnsafeAccessorTypeAttribute.");
            }
            if (named->is_byref() != declared->is_byref() || named->is_pointer() != declared->is_pointer()) refuse();
            types_[position] = named;
        }
    }

    Type* resolve(std::string_view name) {
        Thread& thread = code_.thread;
        Method* get_type = vm::corelib_method(thread.runtime, CoreMethod::name_resolver_get_type);
        String* text = vm::new_string(thread, name);
        return type_from(vm::call<Object*>(thread, get_type, text->chars(),
                                           assembly_object(thread, accessor_->assembly()), true, false, accessor_));
    }

    /// `position` counts the result as 0.
    void load_argument(size_t position) {
        code_.emit(Op::ldarg, static_cast<int64_t>(position - 1));
        if (types_[position] != declared_[position] && types_[position]->is_reference())
            code_.emit(Op::castclass, types_[position]);
    }

    void write_field(Type* owner) {
        if (types_.size() != 2 || !types_[0]->is_byref()) refuse();
        bool is_static = kind_ == Kind::static_field;
        Field* field = owner->find_field(name_);
        if (field == nullptr || field->owner() != owner || field->is_static() != is_static || field->is_literal() ||
            field->type() != types_[0]->element()) {
            fail<types::MissingFieldError>("Field not found: '{}.{}'.", types::full_name(owner), name_);
        }
        code_.emit(is_static ? Op::ldsflda : Op::ldflda, field);
    }

    Method* find_callee(Type* owner, Type* result, TypeList parameters) {
        uint32_t generic_count = kind_ == Kind::constructor ? 0 : accessor_->generic_count();
        for (Token token : owner->method_tokens()) {
            if (owner->assembly()->image().method_def(token).name() != name_) continue;
            Method* method = owner->method(token);
            if (method->is_static() != (kind_ == Kind::static_method) || method->generic_count() != generic_count)
                continue;
            if (generic_count != 0) method = code_.loader().instantiate(method, accessor_->arguments());
            TypeList own = method->signature().parameters;
            if (method->signature().result == result &&
                std::equal(own.begin(), own.end(), parameters.begin(), parameters.end())) {
                return method;
            }
        }
        fail<types::MissingMethodError>("Method not found: '{}.{}'.", types::full_name(owner), name_);
    }

    void write_call(Type* owner) {
        bool is_constructor = kind_ == Kind::constructor;
        size_t first = is_constructor ? 1 : 2;
        Type* result = is_constructor ? code_.loader().known(Known::void_) : types_[0];
        Method* callee = find_callee(owner, result, TypeList(types_).subspan(first));
        for (size_t position = first; position < types_.size(); ++position) load_argument(position);
        bool on_object = kind_ == Kind::method && owner->is_reference();
        code_.emit(is_constructor ? Op::newobj : on_object ? Op::callvirt : Op::call, callee);
    }

    vm::StubBuilder& code_;
    Method* accessor_;
    const metadata::Image& image_;
    std::string_view name_;
    Kind kind_{};
    std::vector<Type*> declared_;  ///< the result, then the parameters
    std::vector<Type*> types_;     ///< the same, as the target has them
};

uintptr_t resolve_generic_parameter(Thread&, Method* accessor, Bool of_method, uint32_t index) {
    TypeList arguments = of_method ? accessor->arguments() : accessor->owner()->arguments();
    return index < arguments.size() ? arguments[index]->handle() : 0;
}

void generate_accessor(vm::StubBuilder& code) { AccessorWriter(code).write(); }

}  // namespace

void add_unsafe_accessor_natives(Natives& natives) {
    natives.add({
        generated("", "UnsafeAccessor", generate_accessor),  // vm asks for this one by name
        qcall<resolve_generic_parameter>("UnsafeAccessors_ResolveGenericParamToTypeHandle"),
    });
}

}  // namespace kiln::corelib
