#pragma once

#include <kiln/runtime.hpp>

#include "c_runtime/declarations.hpp"

// Converts between `kiln_value`s and the typed calls' `In` and `Out`; see `detail::Marshal`.

namespace kiln::c {

/// An argument of a host function that is more than a word, for the length of the call.
class Received {
public:
    Received() = default;
    Received(const Received&) = delete;
    /// Destroys an object whose ownership was taken from the script and not handed on.
    ~Received();

    kiln_value load(const HostTypes& types, const HostType& type, const detail::CallSite* site, size_t index,
                    uint64_t wire);
    void hand_over() { owned_ = nullptr; }

    /// For `ValueType::resize`.
    static void* resize(void* received, size_t count);

private:
    const HostType* type_ = nullptr;
    std::optional<size_t> size_;
    std::unique_ptr<std::max_align_t[]> bytes_;
    Value value_;
    void* owned_ = nullptr;
};

/// A result of a host function, or an argument of an event.
class Given {
public:
    /// Throws if the value does not suit the type.
    Given(const HostTypes& types, const HostType& type, const kiln_value& value);
    Given(const Given&) = delete;
    /// Destroys an object whose ownership the script has not taken.
    ~Given();

    const void* in() const { return in_; }

private:
    const void* convert(const HostTypes& types, const HostType& type, const kiln_value& value);

    const HostType& type_;
    uint64_t bits_ = 0;
    detail::Items items_;
    Object object_;
    const void* in_;
};

/// Throws for a type that C can only receive.
void check_givable(const HostType& type);

}  // namespace kiln::c
