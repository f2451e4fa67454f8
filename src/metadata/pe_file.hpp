#pragma once

#include "metadata/bad_image.hpp"

namespace kiln::metadata {

/// The container of a managed module: a PE32 or PE32+ file as it lies on disk (ECMA-335 II.25).
class PeFile {
public:
    struct Directory {
        uint32_t rva;
        uint32_t size;
    };

    struct CliHeader {
        uint32_t size;
        uint16_t major_version, minor_version;
        Directory metadata;
        uint32_t flags;
        uint32_t entry_point;
        Directory resources, strong_name, code_manager, vtable_fixups, export_jumps, native_header;

        static constexpr uint32_t il_only = 0x1, il_library = 0x4, native_entry_point = 0x10;
    };

    /// Both arguments outlive the object. Throws `BadImage` unless the file is a whole, managed PE.
    PeFile(Bytes file, const char* name);

    /// Has no bytes, sections or directories.
    PeFile() = default;

    Bytes file() const { return file_; }
    uint16_t machine() const { return machine_; }
    bool is_pe32_plus() const { return pe32_plus_; }
    const CliHeader& cli_header() const { return cli_; }
    bool is_ready_to_run() const { return cli_.native_header.size != 0; }

    /// From `rva` to the end of its section.
    Bytes from_rva(uint32_t rva) const;
    Bytes at_rva(uint32_t rva, uint32_t size) const;
    /// The data of the first debug directory entry of this type, or no bytes.
    Bytes debug_data(uint32_t type) const;

private:
    Bytes slice(uint64_t offset, uint64_t size) const;
    Directory directory(unsigned index) const;
    void read_headers();

    Bytes file_;
    const char* name_ = "";
    Bytes directories_;
    Bytes sections_;
    CliHeader cli_{};
    uint16_t machine_ = 0;
    bool pe32_plus_ = false;
};

}  // namespace kiln::metadata
