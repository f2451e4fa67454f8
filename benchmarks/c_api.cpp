// The cost of a call through libkiln.so, and of a SQL function in C# beside the same one in C. Run it from the root.

#include <kiln/kiln.h>
#include <sqlite3.h>

#include <string>

#include "embedding/report.hpp"

namespace {

using namespace embedding;

constexpr const char* script = "examples/sqlite/functions.cs";
constexpr int rows = 1'000'000;

double nanoseconds_per_call(kiln_method* plus) {
    return 1e9 * quickest(100'000, [&](int count) {
               kiln_value sum = kiln_i64(0);
               for (int index = 0; index < count; ++index) {
                   const kiln_value arguments[] = {kiln_i64(sum.as.i64), kiln_i64(1)};
                   require(kiln_call(plus, nullptr, arguments, 2, &sum, nullptr), "a call");
               }
               require(sum.as.i64 == count, "the sum");
           });
}

/// Like the C# function, it gives NULL for NULL.
void plus_in_c(sqlite3_context* context, int, sqlite3_value** values) {
    if (sqlite3_value_type(values[0]) == SQLITE_NULL || sqlite3_value_type(values[1]) == SQLITE_NULL) return;
    sqlite3_result_int64(context, sqlite3_value_int64(values[0]) + sqlite3_value_int64(values[1]));
}

int64_t query(sqlite3* database, const std::string& sql) {
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr);
    const int status = sqlite3_step(statement);
    require(status == SQLITE_ROW || status == SQLITE_DONE, sqlite3_errmsg(database));
    const int64_t result = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return result;
}

double milliseconds_for(sqlite3* database, const std::string& function) {
    const Stopwatch watch;
    require(query(database, "SELECT sum(" + function + "(a, b)) FROM t") == int64_t{rows} * (rows + 1), "the total");
    return 1e3 * watch.seconds();
}

void report_sql() {
    sqlite3* database = nullptr;
    char* message = nullptr;
    sqlite3_open(":memory:", &database);
    sqlite3_enable_load_extension(database, 1);
    const int status = sqlite3_load_extension(database, KILN_SQLITE_EXTENSION, nullptr, &message);
    require(status == SQLITE_OK, message);
    sqlite3_create_function(database, "plus_in_c", 2, SQLITE_UTF8, nullptr, plus_in_c, nullptr, nullptr);
    query(database, std::string("SELECT kiln_load('") + script + "')");
    query(database, "CREATE TABLE t AS WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM n LIMIT " +
                        std::to_string(rows) + ") SELECT a, a AS b FROM n");
    const double first = milliseconds_for(database, "plus");
    double in_c = 1e9, in_csharp = first;
    for (int round = 0; round < 15; ++round) {
        in_c = std::min(in_c, milliseconds_for(database, "plus_in_c"));
        in_csharp = std::min(in_csharp, milliseconds_for(database, "plus"));
    }
    std::printf("| A million rows through a SQL function in C | %.1f ms |\n", in_c);
    std::printf("| The same in C# | %.1f ms (%.2fx) |\n", in_csharp, in_csharp / in_c);
    std::printf("| The first such query in C# | %.1f ms |\n", first);
    sqlite3_close(database);
}

}  // namespace

int main() {
    kiln_error* error = nullptr;
    kiln_runtime* runtime = kiln_runtime_new(nullptr, &error);
    kiln_assembly* assembly = runtime != nullptr ? kiln_load(runtime, script, &error) : nullptr;
    kiln_method* plus = assembly != nullptr ? kiln_find_method(assembly, "Functions.Plus", &error) : nullptr;
    require(plus != nullptr, kiln_error_message(error));
    std::printf("| Through the C API | Time |\n|---|--:|\n");
    std::printf("| `kiln_call` with two integers | %.1f ns |\n", nanoseconds_per_call(plus));
    kiln_runtime_free(runtime);
    report_sql();
}
