#include "metadata/pdb.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "os/files.hpp"

namespace kiln::metadata {
namespace {

constexpr uint32_t code_view_entry = 2, embedded_pdb_entry = 17;
constexpr size_t guid_size = 16, max_path_size = 1 << 16;

/// {0E8A571B-6926-466E-B4AD-8AB04611F5FE}
constexpr uint8_t embedded_source_kind[guid_size] = {0x1B, 0x57, 0x8A, 0x0E, 0x26, 0x69, 0x6E, 0x46,
                                                     0xB4, 0xAD, 0x8A, 0xB0, 0x46, 0x11, 0xF5, 0xFE};

bool same(Bytes a, Bytes b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

bool starts_with(Bytes bytes, std::string_view magic) {
    return bytes.size() >= magic.size() && std::equal(magic.begin(), magic.end(), bytes.begin());
}

/// Expands the rest of `in`, a raw Deflate stream of `size` bytes.
std::vector<uint8_t> decompress(const BlobReader& in, uint32_t size) {
    constexpr size_t best_deflate_ratio = 1032, max_size = 256 << 20;
    if (size > max_size) in.fail("an embedded PDB or source file cannot exceed 256 MiB");
    Bytes packed = in.rest();
    if (size > packed.size() * best_deflate_ratio) in.fail("damaged PDB: compressed data has an impossible size");
    std::vector<uint8_t> bytes(size);
    z_stream stream{.next_in = packed.data(),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = bytes.data(),
                    .avail_out = size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    bool complete = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    if (!complete) in.fail("damaged PDB: compressed data does not expand");
    return bytes;
}

std::string path_beside(const std::string& module) {
    size_t dot = module.find_last_of("./");
    return (dot != std::string::npos && module[dot] == '.' ? module.substr(0, dot) : module) + ".pdb";
}

/// Decodes the sequence points blob, in which each record is relative to the last.
class PointReader {
public:
    PointReader(BlobReader in, Token document) : in_(in), document_(document) {}

    std::vector<SequencePoint> read() {
        in_.compressed();  // the signature of the locals
        if (!document_) read_document();
        while (!in_.at_end()) {
            uint32_t step = in_.compressed();
            if (step == 0 && !points_.empty()) {
                read_document();
            } else {
                read_point(step + (points_.empty() ? 0 : points_.back().offset));
            }
        }
        return std::move(points_);
    }

private:
    void read_document() { document_ = Token(Table::document, std::min(in_.compressed(), Token::max_row)); }

    void read_point(uint32_t offset) {
        SequencePoint& point = points_.emplace_back(SequencePoint{offset, document_});
        uint32_t lines = in_.compressed();
        uint32_t columns = lines == 0 ? in_.compressed() : in_.compressed_signed();
        if (lines == 0 && columns == 0) return;
        bool is_first = line_ == 0;
        point.line = line_ += is_first ? in_.compressed() : in_.compressed_signed();
        point.column = column_ += is_first ? in_.compressed() : in_.compressed_signed();
        point.end_line = point.line + lines;
        point.end_column = point.column + columns;
    }

    BlobReader in_;
    Token document_;
    uint32_t line_ = 0, column_ = 0;
    std::vector<SequencePoint> points_;
};

}  // namespace

Pdb::Pdb(std::string name, std::vector<uint8_t> bytes) : Tables(std::move(name)), bytes_(std::move(bytes)) {
    read_root(bytes_);
    if (pdb_stream().empty()) fail("not a portable PDB");
}

std::unique_ptr<Pdb> Pdb::from_bytes(std::vector<uint8_t> bytes, std::string name) {
    return std::unique_ptr<Pdb>(new Pdb(std::move(name), std::move(bytes)));
}

std::unique_ptr<Pdb> Pdb::open_for(const Image& image) {
    if (Bytes embedded = image.pe().debug_data(embedded_pdb_entry); starts_with(embedded, "MPDB")) {
        BlobReader in = image.reader(embedded.subspan(4));
        auto size = in.read<uint32_t>();
        return from_bytes(decompress(in, size), image.file_name());
    }
    Bytes code_view = image.pe().debug_data(code_view_entry);
    std::string path = path_beside(image.file_name());
    if (image.file_name().empty() || !starts_with(code_view, "RSDS") || !files::is_file(path)) return nullptr;
    const std::string content = files::read(path);
    if (content.starts_with("Microsoft")) return nullptr;
    std::unique_ptr<Pdb> pdb = from_bytes({content.begin(), content.end()}, path);
    return pdb->belongs_to(image) ? std::move(pdb) : nullptr;
}

bool Pdb::belongs_to(const Image& image) const {
    Bytes code_view = image.pe().debug_data(code_view_entry);
    return starts_with(code_view, "RSDS") &&
           same(pdb_stream().first(guid_size), image.reader(code_view.subspan(4)).bytes(guid_size));
}

std::vector<SequencePoint> Pdb::sequence_points(Token method) const {
    Token token(Table::method_debug_information, method.row());
    if (!contains(token)) return {};
    MethodDebugInformationRow row = method_debug_information(token);
    Bytes points = row.sequence_points();
    if (points.empty()) return {};
    return PointReader(reader(points), row.document()).read();
}

std::optional<SequencePoint> Pdb::locate(Token method, uint32_t offset) const {
    std::optional<SequencePoint> found;
    for (const SequencePoint& point : sequence_points(method)) {
        if (point.offset <= offset && !point.is_hidden()) found = point;
    }
    return found;
}

std::vector<LocalName> Pdb::local_names(Token method) const {
    std::vector<LocalName> names;
    for (Token token : find_sorted(Table::local_scope, columns::LocalScopeRow::method, method)) {
        LocalScopeRow scope = local_scope(token);
        for (Token variable : list(Table::local_scope, token, columns::LocalScopeRow::variable_list)) {
            LocalVariableRow row = local_variable(variable);
            names.push_back({row.index(), row.name(), scope.start(), scope.length()});
        }
    }
    return names;
}

std::string Pdb::document_path(Token token) const {
    BlobReader in = reader(document(token).name());
    auto separator = in.read<char>();
    std::string path;
    while (!in.at_end()) {
        Bytes part = blob(in.compressed());
        path.append(part.begin(), part.end());
        if (separator != '\0' && !in.at_end()) path += separator;
        if (path.size() > max_path_size) fail("damaged PDB: the path of a document is too long");
    }
    return path;
}

std::optional<std::vector<uint8_t>> Pdb::embedded_source(Token document) const {
    constexpr unsigned parent = columns::CustomDebugInformationRow::parent;
    for (Token token : find_sorted(Table::custom_debug_information, parent, document)) {
        CustomDebugInformationRow row = custom_debug_information(token);
        if (!same(row.kind(), embedded_source_kind)) continue;
        BlobReader in = reader(row.value());
        auto size = in.read<uint32_t>();  // 0 if it is not compressed
        return size ? decompress(in, size) : std::vector<uint8_t>(in.rest().begin(), in.rest().end());
    }
    return std::nullopt;
}

}  // namespace kiln::metadata
