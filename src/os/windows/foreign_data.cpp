#include "os/foreign_data.hpp"

#include <cstring>
#include <new>

#include "os/windows/imports.hpp"

namespace kiln {

void* allocate_foreign(size_t size) {
    void* memory = KILN_IMPORT_AS(void*(size_t), "combase.dll", CoTaskMemAlloc)(size);
    if (memory == nullptr) throw std::bad_alloc();
    return std::memset(memory, 0, size);
}

void free_foreign(void* memory) noexcept {
    if (memory != nullptr) KILN_IMPORT_AS(void(void*), "combase.dll", CoTaskMemFree)(memory);
}

void* allocate_counted_text(std::string_view bytes) {
    const auto allocate = KILN_IMPORT_AS(void*(const char*, UINT), "oleaut32.dll", SysAllocStringByteLen);
    void* text = allocate(bytes.data(), static_cast<UINT>(bytes.size()));
    if (text == nullptr) throw std::bad_alloc();
    return text;
}

void free_counted_text(void* text) noexcept {
    if (text != nullptr) KILN_IMPORT_AS(void(void*), "oleaut32.dll", SysFreeString)(text);
}

bool ansi_is_utf8() { return GetACP() == CP_UTF8; }

std::string to_ansi(std::u16string_view text) {
    const auto convert = [&](char* to, size_t room) {
        return WideCharToMultiByte(CP_ACP, 0, reinterpret_cast<const wchar_t*>(text.data()),
                                   static_cast<int>(text.size()), to, static_cast<int>(room), nullptr, nullptr);
    };
    if (text.empty()) return {};
    std::string bytes(convert(nullptr, 0), '\0');
    convert(bytes.data(), bytes.size());
    return bytes;
}

std::u16string from_ansi(std::string_view text) {
    std::u16string units(text.size(), u'\0');
    const auto size = static_cast<int>(text.size());
    if (size != 0)
        units.resize(MultiByteToWideChar(CP_ACP, 0, text.data(), size, reinterpret_cast<wchar_t*>(units.data()), size));
    return units;
}

}  // namespace kiln
