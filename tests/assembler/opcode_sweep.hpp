#pragma once

#include <cstdint>
#include <vector>

namespace kiln::test {

using Bytes = std::vector<uint8_t>;

/// Everything that can come before an opcode byte, once for each opcode map, mandatory prefix, width and length.
inline std::vector<Bytes> opcode_leads() {
    std::vector<Bytes> leads;
    for (const Bytes& prefix : {Bytes{}, {0x66}, {0xf2}, {0xf3}}) {
        for (const Bytes& rex : {Bytes{}, {0x48}}) {
            for (const Bytes& map : {Bytes{}, {0x0f}, {0x0f, 0x38}, {0x0f, 0x3a}}) {
                Bytes& lead = leads.emplace_back(prefix);
                lead.insert(lead.end(), rex.begin(), rex.end());
                lead.insert(lead.end(), map.begin(), map.end());
            }
        }
    }
    auto add = [&](auto... bytes) { leads.push_back({static_cast<uint8_t>(bytes)...}); };
    add(0x0f, 0x0f, 0xca);  // 3DNow! puts its opcode last
    for (int w : {0, 0x80}) {
        for (int vvvv : {0x78, 0x60}) {  // unused, and register 3
            for (int pp = 0; pp < 4; ++pp) {
                for (int length : {0, 4}) {
                    for (int map : {1, 2, 3}) add(0xc4, 0xe0 | map, w | vvvv | length | pp);
                    if (pp == 0) {
                        for (int map : {8, 9, 10}) add(0x8f, 0xe0 | map, w | vvvv | length);
                    }
                }
                // Plain; masked; and zeroing with a broadcast or a rounding mode, at each length.
                for (int last : {0x08, 0x2d, 0x48, 0x4d, 0x9d, 0x3d, 0xdd}) {
                    for (int map : {1, 2, 3, 5, 6}) add(0x62, 0xf0 | map, w | vvvv | 4 | pp, last);
                }
            }
        }
    }
    return leads;
}

/// Calls `visit` with bytes that between them start with every form of every instruction, and with much that is none.
template <class Visit>
void sweep_opcodes(Visit visit) {
    for (const Bytes& lead : opcode_leads()) {
        bool legacy = lead.empty() || (lead[0] != 0x62 && lead[0] != 0x8f && lead[0] != 0xc4);
        Bytes bytes = lead;
        bytes.insert(bytes.end(), {0, 0, 0x74, 0x90, 0x12, 0x34, 0x56, 0x78, 0x9a, 0xbc, 0xde});
        for (int opcode = 0; opcode < 256; ++opcode) {
            bytes[lead.size()] = static_cast<uint8_t>(opcode);
            for (int modrm = 0; modrm < 256; ++modrm) {
                // [rsp + rsi*2 + disp8], and registers; all of those only where they may extend the opcode.
                bool any_register = legacy && (opcode == 0x01 || (opcode & 0xf8) == 0xd8 || opcode == 0x1e);
                bool registers = modrm >= 0xc0 && (any_register || (modrm & 7) == 0 || (modrm & 7) == 2);
                if ((modrm & 0xc7) != 0x44 && !registers) continue;
                bytes[lead.size() + 1] = static_cast<uint8_t>(modrm);
                visit(bytes);
            }
        }
    }
}

}  // namespace kiln::test
