#pragma once

#include <optional>

#include "api/classes/registry.hpp"

// Writes the assemblies that declare bound types. Their methods are internal calls; see members.hpp.

namespace kiln::api {

inline constexpr std::string_view api_name = "HostApi";

/// A member cannot be declared in C#, most often because it uses a type that is not bound.
class UnboundType : public Error {
public:
    using Error::Error;
};

/// HostApi as the runtime has it, with only `Kiln.HostObject`.
std::vector<uint8_t> write_base_assembly();

/// The assembly of one type, whose methods are its `accessors`.
std::vector<uint8_t> write_part(const Registry& registry, const BoundType& type);
/// The `BoundType::index` of the part with this name, if it is one.
std::optional<uint32_t> index_of_part(std::string_view assembly_name);

/// HostApi as compilers see it.
std::vector<uint8_t> write_reference_assembly(const Registry& registry, std::span<const BoundType* const> types);

/// The namespace, and the rest.
std::pair<std::string_view, std::string_view> split_type_name(std::string_view name);

}  // namespace kiln::api
