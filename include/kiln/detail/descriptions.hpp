#pragma once

// What the library knows of the host's types, functions and classes. These are plain structs of numbers and pointers,
// which templates or a C program can fill in. Their functions must not throw, since the library may have been built by
// another compiler. Not for direct use.

#include <cstddef>
#include <cstdint>
#include <kiln/detail/linkage.hpp>
#include <utility>

namespace kiln::detail {

/// The kinds up to `pointer` are scalars, which fit a word.
enum class Kind : uint8_t {
    none,
    boolean,
    character,
    signed_integer,
    unsigned_integer,
    enumeration,
    floating,
    pointer,
    structure,
    string,
    object,
    span,
    read_only_span,
    vector,
    callable,
    optional,
    null,
    foreign,   ///< Can be copied as bytes, but C# would misread them.
    instance,  ///< An object that cannot be copied as bytes. Passed by value, it is like `unique`.
    unique,    ///< The address of an object, with its ownership. The library clears an address that it takes.
    shared,    ///< `Items` whose `data` is a shared pointer, for `Ownership` to interpret.
};

struct FunctionType;
struct ValueType;
class RuntimeState;

struct Items {
    void* data = nullptr;
    size_t count = 0;
};

template <class T>
struct List {
    constexpr List() = default;
    constexpr List(const T* first, size_t length) : items(first), count(length) {}
    template <size_t length>
    constexpr List(const T (&array)[length]) : items(array), count(length) {}
    template <class Range, class = decltype(std::declval<const Range&>().data())>
    constexpr List(const Range& range) : items(range.data()), count(range.size()) {}

    constexpr const T* begin() const { return items; }
    constexpr const T* end() const { return items + count; }
    constexpr size_t size() const { return count; }
    constexpr bool empty() const { return count == 0; }
    constexpr const T& operator[](size_t index) const { return items[index]; }

    const T* items = nullptr;
    size_t count = 0;
};

/// Its address stands for a class or enum of the host.
struct Identity {
    const char* name;  ///< For messages. It may be a function's signature, with the name as the value of `T`.
    /// Tells apart the libraries of a host, each of which may have an identity of its own for one type. Optional.
    const void* module = nullptr;
};

/// A member of a struct. For an array, the count is that of its innermost elements.
struct Member {
    const ValueType* type;
    size_t offset;
    size_t count;
};

/// The script's claim on an object of the host.
struct Holder {
    void* handle = nullptr;
    void (*release)(void* handle) = nullptr;
    bool is_shared = false;
    bool (*is_last)(void* handle) = nullptr;  ///< Whether a shared object has no other owner. Optional.
};

/// The operations of a smart pointer. None may call into the runtime, apart from `destroy` and `Holder::release`.
struct Ownership {
    // For a unique pointer.
    void (*destroy)(void* object) = nullptr;
    bool destroys_derived = false;  ///< Whether `destroy` also suits objects of derived classes.

    // For a shared pointer.
    void* (*target)(const void* pointer) = nullptr;
    /// Without a `handle` if there is no memory.
    Holder (*share)(const void* pointer) = nullptr;
    /// Makes `out` a shared pointer to `object`. If the holder is not shared, it first replaces it by one that is.
    /// False if there is no memory.
    bool (*receive)(Holder* holder, void* object, void* out) = nullptr;
};

struct ValueType {
    Kind kind;
    uint32_t size = 0;
    uint32_t alignment = 0;
    /// Of a span, vector or optional. For a pointer it is set only if that is a reference, which cannot be null.
    const ValueType* element = nullptr;
    const FunctionType* function = nullptr;
    /// Resizes the `Out` of a string, a vector or an optional (one element or none), and returns its elements. It is
    /// not called for a null string, and returns null if there is no memory.
    void* (*resize)(void* out, size_t count) = nullptr;
    /// Gives the `In` of an element, where that is not the element itself.
    Items (*items)(const void* value) = nullptr;
    /// Lists up to 64 members of a struct, and returns their number: 0 if they cannot be discovered, and
    /// `SIZE_MAX` if there is no memory.
    size_t (*members)(Member* found) = nullptr;
    /// Of an enum or class, or of the class that this points to.
    const Identity* identity = nullptr;
    const Ownership* ownership = nullptr;
    /// For a `structure` or `instance` of a bound class: the script gets the object itself, not a copy.
    bool is_borrowed = false;
};

struct FunctionType {
    const ValueType* result;
    List<const ValueType*> parameters;
};

// Host functions

/// The C# signature through which a host function is being called. The library keeps more after these members.
struct CallSite {
    bool has_objects;  ///< Whether any parameter is of a reference type.
    bool returns_object;
};

/// A function of the host that C# can call.
struct HostFunction {
    const FunctionType* type;
    /// Runs outside the runtime, and must not throw. There is a wire for each argument: a number or pointer is in its
    /// low bytes, and anything else is passed by its address.
    void (*enter)(HostFunction* self, const CallSite* site, void* result, void** failure, const uint64_t* wires);
    void (*destroy)(HostFunction* self);
};

/// Converts any argument.
void load_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t wire, void* out);
/// The address of the host's object, if the argument is of a bound class; otherwise `wire`.
uint64_t address_of_argument(const CallSite* site, size_t index, const ValueType& type, uint64_t wire);
inline constexpr size_t borrowed_handle_words = 2;
/// The bits of an `ObjectPointer`, which may be borrowed from `storage`.
uintptr_t borrow_argument(const CallSite* site, size_t index, uint64_t wire, void** storage);
/// Converts any result.
void store_result(const CallSite* site, const ValueType& type, const void* in, void* result);
/// For a `catch` block: turns the exception in flight into one that C# can throw.
void store_failure(void** failure) noexcept;

// Handles

struct ObjectHandle;

/// Gives a counted handle to the same object.
uintptr_t retain_object(uintptr_t bits) noexcept;
void release_object(uintptr_t bits) noexcept;

/// A counted reference to an `ObjectHandle`. A *borrowed* one is an argument of a host function and is not counted, but
/// copying or moving it gives one that is.
class ObjectPointer {
public:
    static constexpr uintptr_t borrowed = 1;

    ObjectPointer() = default;
    explicit ObjectPointer(uintptr_t bits) : bits_(bits) {}
    ObjectPointer(const ObjectPointer& other) : bits_(other ? retain_object(other.bits_) : 0) {}
    ObjectPointer(ObjectPointer&& other) noexcept
        : bits_((other.bits_ & borrowed) != 0 ? retain_object(other.bits_) : other.bits_) {
        other.bits_ = 0;
    }
    ObjectPointer& operator=(ObjectPointer other) noexcept {
        std::swap(bits_, other.bits_);
        return *this;
    }
    ~ObjectPointer() {
        if (bits_ != 0 && (bits_ & borrowed) == 0) release_object(bits_);
    }

    explicit operator bool() const { return bits_ != 0; }
    const ObjectHandle* get() const { return reinterpret_cast<const ObjectHandle*>(bits_ & ~borrowed); }
    const ObjectHandle* operator->() const { return get(); }

private:
    uintptr_t bits_ = 0;
};

// Bound classes. The library copies what it needs of a description, but the types must outlive the runtime.

struct ClassDescription {
    enum class Form : uint8_t {
        reference,
        structure,
        enumeration,
        existing,  ///< A struct or enum of the class library.
    };

    Form form;
    const char* name;       ///< In C#, with its namespace.
    const ValueType* type;  ///< Its `identity` is the key of the class.

    const Identity* base = nullptr;  ///< Bound already.
    ptrdiff_t base_offset = 0;
    /// Gives the object that `base` is part of if that is of this class, or else null. Optional.
    void* (*from_base)(void* base) = nullptr;
    bool is_polymorphic = false;
    /// Whether an object's first word tells its dynamic type.
    bool starts_with_vtable = false;
    /// For a class that may be passed as a `structure`, by value. Null if it fails.
    void* (*copy)(const void* object) = nullptr;
    void (*destroy)(void* object) = nullptr;

    bool is_signed = false;  ///< For an enum.
    bool is_flags = false;
};

struct MemberDescription {
    enum class Form : uint8_t {
        constructor,  ///< `function` returns a `unique` or `shared` object, or a struct.
        method,
        property,  ///< `function` is the getter.
        field,     ///< Read and written in place if it is plain data; otherwise it needs the functions of a property.
        event,
        constant,  ///< Of an enum.
    };

    Form form;
    const char* name;
    /// Unless a member is static, the first parameter of its functions and its event is a pointer to the object.
    bool is_static = false;
    /// `add_member` owns these two, even if it throws.
    HostFunction* function = nullptr;
    HostFunction* setter = nullptr;
    List<const char*> parameter_names = {};  ///< Optional; without the object.

    const ValueType* type = nullptr;  ///< Of a field. For an event, a callable with the handlers' signature.
    uintptr_t offset = 0;             ///< Of a field in its object; the address of a static one.
    bool is_read_only = false;
    uint64_t value = 0;
};

/// One event in one runtime. It may outlive the runtime.
struct EventSource;

void add_class(RuntimeState& state, const ClassDescription& description);
/// For an event returns its source, which the caller must release; otherwise null.
EventSource* add_member(RuntimeState& state, const Identity* owner, const MemberDescription& description);
void revoke(RuntimeState& state, const Identity* identity, const void* object);

/// Each of `arguments` is the address of an `In`. Does nothing once the runtime is gone.
void raise_event(const EventSource* source, const void* const* arguments);
bool is_open(const EventSource* source);
void release_event(EventSource* source);

}  // namespace kiln::detail
