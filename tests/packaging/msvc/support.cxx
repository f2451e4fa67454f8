// The parts of libc++ that are not in its headers, as far as the test's host needs them, over Microsoft's C runtime.
// No package has libc++ built for Microsoft's ABI.

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <typeinfo>

void __ExceptionPtrCreate(void*);
void __ExceptionPtrCopy(void*, const void*);
void __ExceptionPtrCurrentException(void*);
[[noreturn]] void __ExceptionPtrRethrow(const void*);

int main();

extern "C" {
unsigned long long GetTickCount64();
int _fltused;
void mainCRTStartup() { std::exit(main()); }
}

void* operator new(size_t size) { return std::malloc(size); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void* operator new(size_t, std::align_val_t) { std::abort(); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete(void*, std::align_val_t) noexcept { std::abort(); }

// Each `type_info` points to this table, but nothing calls through it.
#pragma comment(linker, "/alternatename:??_7type_info@@6B@=_fltused")

namespace std {

const nothrow_t nothrow{};

int type_info::__compare(const type_info& other) const noexcept {
    return strcmp(__data.__decorated_name, other.__data.__decorated_name);
}

exception_ptr::exception_ptr() noexcept { __ExceptionPtrCreate(this); }
exception_ptr::exception_ptr(const exception_ptr& other) noexcept { __ExceptionPtrCopy(this, &other); }
exception_ptr::~exception_ptr() noexcept {}  // wine rethrows the stored object itself, where Windows throws a copy
void rethrow_exception(exception_ptr exception) { __ExceptionPtrRethrow(&exception); }
exception_ptr current_exception() noexcept {
    exception_ptr current;
    __ExceptionPtrCurrentException(&current);
    return current;
}

#define PLAIN(name)           \
    name::~name() noexcept {} \
    const char* name::what() const noexcept { return #name; }
PLAIN(exception)
PLAIN(bad_alloc)
PLAIN(bad_array_new_length)
PLAIN(bad_optional_access)
bad_alloc::bad_alloc() noexcept {}
bad_array_new_length::bad_array_new_length() noexcept {}

#define WITH_MESSAGE(name)                                           \
    name::name(const char* message) : __imp_(message) {}             \
    name::name(const string& message) : __imp_(message.c_str()) {}   \
    name::name(const name& other) noexcept : __imp_(other.what()) {} \
    name::~name() noexcept {}                                        \
    const char* name::what() const noexcept { return __imp_.c_str(); }
WITH_MESSAGE(logic_error)
WITH_MESSAGE(runtime_error)
length_error::~length_error() noexcept {}
out_of_range::~out_of_range() noexcept {}

inline namespace __1 {

__libcpp_refstring::__libcpp_refstring(const char* message) : __imp_(_strdup(message)) {}
__libcpp_refstring::~__libcpp_refstring() { free(const_cast<char*>(__imp_)); }

__shared_count::~__shared_count() {}
__shared_weak_count::~__shared_weak_count() {}
const void* __shared_weak_count::__get_deleter(const type_info&) const noexcept { return nullptr; }
void __shared_weak_count::__release_weak() noexcept {
    if (__libcpp_atomic_refcount_decrement(__shared_weak_owners_) == -1) __on_zero_shared_weak();
}

string to_string(int value) {
    char text[16];
    return _itoa(value, text, 10);
}

chrono::steady_clock::time_point chrono::steady_clock::now() noexcept {
    return time_point(chrono::milliseconds(GetTickCount64()));
}

}  // namespace __1
}  // namespace std
