#pragma once

#include "cil/name_writer.hpp"
#include "cil/scan.hpp"
#include "metadata/pdb.hpp"

namespace kiln::cil {

/// `instance int32 Add<T>(int32 a, !!T b)`. Throws `BadImage`.
void append_signature(std::string& out, const Image& image, Token method);
/// `marshal(lpwstr)` after a space, if the Field or Param has a marshalling descriptor.
void append_marshalling(std::string& out, const Image& image, Token owner);
/// The message of an error without the name of the file, which a listing would repeat on every line.
std::string_view cause_of(const Error& error, const Image& image);

/// A decoded method body, and the text of its parts. Malformed input never throws: it is reported in `faults`, or with
/// its line.
class MethodText {
public:
    struct Local {
        std::string type;
        std::string name;
    };

    /// `method` has a body. `pdb` may be null.
    MethodText(const Image& image, const metadata::Pdb* pdb, Token method);
    /// Bare code: tokens and variables are written as numbers.
    explicit MethodText(Bytes code);

    const metadata::MethodBody& body() const { return body_; }
    const Scan& scan() const { return scan_; }
    const std::vector<Local>& locals() const { return locals_; }
    /// Damage to the header, the locals or the debug information.
    const std::vector<std::string>& faults() const { return faults_; }

    Bytes bytes(const Scan::Line& line) const;
    /// Appends `brtrue.s IL_0010`. Returns what is wrong with the line, if anything.
    std::string append_instruction(std::string& out, const Scan::Line& line) const;
    /// Appends the token's name. If it has none, appends its number and returns the reason.
    std::string append_token(std::string& out, OperandKind kind, Token token) const;

private:
    void read_locals();
    void name_locals(const metadata::Pdb& pdb);
    void name_arguments();
    void append_operand(std::string& out, const Instruction& instruction) const;

    const Image* image_ = nullptr;
    GenericScope scope_;
    metadata::MethodBody body_;
    Scan scan_;
    std::vector<Local> locals_;
    std::vector<std::string_view> arguments_;
    std::vector<std::string> faults_;
};

}  // namespace kiln::cil
