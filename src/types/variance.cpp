#include "types/variance.hpp"

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"

namespace kiln::types {
namespace {

/// Variance as a sign, so that multiplying two gives the variance of a nested position.
using Variance = int;
constexpr Variance output = 1, input = -1, invariant = 0;

Variance variance_of(const Type* parameter) {
    namespace flags = metadata::generic_param_flags;
    uint32_t declared = parameter->flags() & flags::variance_mask;
    return declared == flags::covariant ? output : declared == flags::contravariant ? input : invariant;
}

class VarianceChecker {
public:
    explicit VarianceChecker(Type* definition) : definition_(definition), image_(image_of(definition)) {}

    bool check() {
        for (Token row : image_.interface_impls_of(definition_->token())) {
            check_token(image_.interface_impl(row).interface(), output);
        }
        for (Token method : definition_->method_tokens()) {
            auto row = image_.method_def(method);
            if ((row.flags() & metadata::method_flags::virtual_) == 0) continue;
            BlobReader reader = image_.reader(row.signature());
            check_signature(reader, output, 0);
            for (Token parameter : image_.generic_params_of(method)) {
                for (Token constraint : image_.constraints_of(parameter)) {
                    check_token(image_.generic_param_constraint(constraint).constraint(), input);
                }
            }
        }
        return is_valid_;
    }

private:
    void check_token(Token type, Variance position) {
        if (type.table() != Table::type_spec) return;
        BlobReader reader = image_.reader(image_.type_spec(type).signature());
        check_type(reader, position, 0);
    }

    void check_signature(BlobReader& reader, Variance position, unsigned depth) {
        uint32_t count = reader.method_header().parameter_count;
        check_type(reader, position, depth);
        for (; count > 0; --count) check_type(reader, -position, depth);
    }

    void check_arguments(BlobReader& reader, Variance position, unsigned depth) {
        const metadata::TypeHead generic = read_generic_type(reader);
        TypeList parameters;
        if (position != invariant && generic.kind != ElementType::value_type)
            parameters = definition_->assembly()->resolve_type(generic.token)->arguments();
        for (uint32_t i = 0, count = reader.count(); i < count; ++i) {
            check_type(reader, i < parameters.size() ? position * variance_of(parameters[i]) : invariant, depth);
        }
    }

    void check_type(BlobReader& reader, Variance position, unsigned depth) {
        if (++depth > BlobReader::max_depth) reader.fail("a signature nests too deep");
        reader.skip_modifiers();
        switch (const auto [kind, token, index] = read_type_head(reader); kind) {
        case ElementType::var: {
            TypeList parameters = definition_->arguments();
            Variance declared = index < parameters.size() ? variance_of(parameters[index]) : invariant;
            is_valid_ &= declared == invariant || declared == position;
            break;
        }
        case ElementType::generic_inst: check_arguments(reader, position, depth); break;
        case ElementType::sz_array: check_type(reader, position, depth); break;
        case ElementType::array:
            check_type(reader, position, depth);
            read_array_shape(reader);
            break;
        case ElementType::ptr:
        case ElementType::byref: check_type(reader, invariant, depth); break;
        case ElementType::fn_ptr: check_signature(reader, invariant, depth); break;
        default: break;
        }
    }

    Type* definition_;
    const Image& image_;
    bool is_valid_ = true;
};

}  // namespace

bool respects_variance(Type* definition) { return VarianceChecker(definition).check(); }

}  // namespace kiln::types
