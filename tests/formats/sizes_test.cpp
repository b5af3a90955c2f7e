#include <warptune/detail/formats/npy.hpp>
#include <warptune/detail/formats/sizes_csv.hpp>

#include "../support/scratch.hpp"

namespace {

/// "1x2:3 4x5:1", and then "calls" if the weights count those.
std::string sizes_read(const std::string& text) {
  const scratch folder;
  std::vector<std::string> parts;
  const std::vector<listed_sizes> rows = sizes_csv(folder.write("s.csv", text), "gemm", {"m", "n"}).read();
  parts.reserve(rows.size());
  for (const listed_sizes& each : rows) parts.push_back(fmt::format("{}:{}", fmt::join(each.sizes, "x"), each.weight));
  return joined(parts, " ") + (!rows.empty() && rows[0].counts_calls ? " calls" : "");
}

std::string npy_bytes(const std::string& type, const std::string& shape, std::size_t bytes,
                      const char* fortran = "False", char version = 1) {
  const std::string header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  return std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + std::string(bytes, 'x');
}

}  // namespace

TEST_CASE("a file of sizes reads alike however it was saved") {
  const std::string text =
      GENERATE(as<std::string>{}, "m,n,calls\n16,4096,1500\n2,8,1\n",
               "\xef\xbb\xbfN;M;Count\r\n4.096;16;1.500\r\n;;\r\n8;2;1\r\n",
               "Sizes of last week\n\nsize:m\tsize:n\tcalls\tnote\n16\t4096.0\t1,500\thot\n2\t8\t1\n",
               "m,n,calls,\n16,\"4,096\",1.5e3,\n# rare\n2,8,1\n0,8,5\n",
               "kernel,m,n,calls\ngemm,16,4096,1000\nscan,1,1,1\nkernel,m,n,calls\ngemm,2,8,1\ngemm,16,4096,500\n");
  CHECK(sizes_read(text) == "2x8:1 16x4096:1500 calls");
}

TEST_CASE("a file of sizes may have weights, or neither those nor calls") {
  CHECK(sizes_read("m;n;weight\n1;2;0,25\n3;4;0.5\n") == "1x2:0.25 3x4:0.5");
  CHECK(sizes_read("m,n\n1,2\n1,2\n") == "1x2:2");
  CHECK(sizes_read("m,k\n1,2\n").empty());
}

TEST_CASE("one cell of a file of sizes shows the decimal mark of all, and a row of totals is no size") {
  CHECK(sizes_read("m;n\n128.000;1024.000\n2048.000;64.000\n") == "128x1024:1 2048x64:1");
  CHECK(sizes_read("m;n;weight\n1;2;1.250\n3;4;0.125\n") == "1x2:1.25 3x4:0.125");
  CHECK(sizes_read("m\tn\tweight\n1\t2\t1,250\n3\t4\t0,125\n") == "1x2:1.25 3x4:0.125");
  CHECK(sizes_read("m,n,calls\n1,2,11\nTotal,,11\n") == "1x2:11 calls");
}

TEST_CASE("an older header's appends stay whole after a newer one's") {
  const std::string older = "kernel,m,n,calls\ngemm,1,2,3\n";
  CHECK(sizes_read("\nkernel,m,n,calls\ngemm,3,4,5\n\nkernel,m,n,calls\n" + older + older + older) ==
        "1x2:9 3x4:5 calls");
}

TEST_CASE("joined logs are each read under their own titles") {
  std::string other = "kernel,n,calls\n";
  for (int n = 1; n < 300; ++n) other += fmt::format("scan,{},1\n", n);
  CHECK(sizes_read(other + "kernel,n,m,k,calls\nconv,1,2,3,4\nkernel,m,n,calls\ngemm,5,6,7\n" + other +
                   "kernel,n,m,calls\ngemm,6,5,1\n") == "5x6:8 calls");
  CHECK_THROWS_WITH(sizes_read("m,n,calls\n1,2,3\nm,n\n1,2\n"), mentions("line 4: either every part"));
}

TEST_CASE("a size may be called kernel or calls") {
  const scratch folder;
  const std::string file = folder.write("s.csv", "kernel,size:kernel,size:calls,calls\nconv,3,4,5\n");
  const std::vector<listed_sizes> rows = sizes_csv(file, "conv", {"kernel", "calls"}).read();
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].sizes == std::vector<std::int64_t>{3, 4});
  CHECK(rows[0].weight == 5);
}

TEST_CASE("a mistake in a file of sizes is named with its line") {
  CHECK_THROWS_WITH(sizes_read("m,n\n1,2\n1.5,2\n"),
                    mentions("s.csv: line 3: 'm' is '1.5', but must be a whole number"));
  CHECK_THROWS_WITH(sizes_read("m,n\n-1,2\n"), mentions("line 2: 'm' is '-1'"));
  CHECK_THROWS_WITH(sizes_read("m,n,weight\n1,2\n"), mentions("line 2: 'weight' is empty"));
  CHECK_THROWS_WITH(sizes_read("m,n\n1,024,2\n"), mentions("line 2: it has 3 cells"));
  CHECK_THROWS_WITH(sizes_read("m;n\n1,000;2\n"), mentions("line 2: 'm' is '1,000', which may be 1 or 1000"));
  CHECK_THROWS_WITH(sizes_read("m,n,m\n1,2,3\n"), mentions("line 1: the column 'm' repeats"));
  CHECK_THROWS_WITH(sizes_read("m,n,calls,weight\n1,2,3,4\n"), mentions("not both"));
}

TEST_CASE("a list of sizes reads as savetxt writes it") {
  const std::string text = GENERATE(as<std::string>{}, "# m n\n1.600000000000000000e+01 4.000e+00\n2 8\n",
                                    "# m,n\n  16.000    4.000\n   2.000    8.000\n", "# m n\n16,4\n2,8\n",
                                    "m n\n16 4\n2 8\n", "# m n\n16 4\n# n m\n8 2\n");
  CHECK(sizes_read(text) == "2x8:1 16x4:1");
}

TEST_CASE("the numbers of a sheet's other tables are never sizes") {
  const captured_errors errors;
  CHECK(sizes_read("Layer,M,N\nfirst,16,4\n,,\nDecoding,,\nsecond,2,8\nTotal,,\n,,\nImages,,\nName,Width,Height\n"
                   "cat,224,224\n,,\nLayer,N,M\nthird,1,3\n") == "2x8:1 3x1:1 16x4:1");
  CHECK_THAT(errors.text(), mentions("1 row of another table"));
  CHECK(sizes_read("kernel,m,n,calls\ngemm,1,2,3\nkernel,m,k,calls\ngemm,4,5,6\n") == "1x2:3 calls");
}

TEST_CASE("wherever an append to a log is torn, no row is misread") {
  const std::string append = "\nkernel,m,n,calls\ngemm,128,256,100\n";
  const std::string whole = "\nkernel,m,n,calls\ngemm,3,4,5\n";
  for (std::size_t kept = 0; kept < append.size(); ++kept) {
    const captured_errors errors;
    const std::string torn = append.substr(0, kept);
    INFO(torn);
    CHECK(sizes_read(whole + torn) == "3x4:5 calls");
    CHECK(sizes_read(torn + whole) == "3x4:5 calls");
    CHECK(sizes_read(whole + torn + "\nker" + whole) == "3x4:10 calls");
    if (contains(torn, "\ng")) CHECK_THAT(errors.text(), mentions("left out 1 row that a write has cut short"));
  }
  CHECK(sizes_read(append + whole) == "3x4:5 128x256:100 calls");
}

TEST_CASE("in a log without blank lines, only a row that lacks a cell is torn") {
  CHECK(sizes_read("kernel,m,n,calls\ngemm,1,2,3\nkernel,m,n,calls\ngemm,1,2,3") == "1x2:6 calls");
  CHECK(sizes_read("kernel,m,n,calls\ngemm,12kernel,m,n,calls\ngemm,1,2,3\ngemm,1,2") == "1x2:3 calls");
}

TEST_CASE("a long log keeps the sizes that take the time, and each range keeps its share of that") {
  std::vector<listed_sizes> rows;
  for (std::int64_t n = 1; n <= 1000; ++n)
    rows.push_back({.sizes = {n, 2}, .weight = n == 3 ? 1e5 : 1, .counts_calls = true});
  const std::vector<listed_sizes> kept = thinned(rows, 101);
  REQUIRE(kept.size() == 101);
  CHECK(kept.front().weight == 1e5);
  const auto load_above = [](const std::vector<listed_sizes>& all, std::int64_t least) {
    double sum = 0;
    for (const listed_sizes& each : all) sum += each.sizes[0] > least ? load_of(each) : 0;
    return sum;
  };
  for (const std::int64_t least : {0, 300, 800})
    CHECK(load_above(kept, least) == Approx(load_above(rows, least)).epsilon(0.02));

  std::string text = "m,n\n";
  for (int m = 1; m <= 20'100; ++m) text += fmt::format("{},1\n", m);
  CHECK(std::ranges::count(sizes_read(text), ':') == 20'000);
}

TEST_CASE("a range gives its ends and multiples between them, spread evenly on its scale") {
  const bool logarithmic = GENERATE(false, true);
  std::vector<std::int64_t> values;
  values.reserve(range_points);
  for (std::size_t place = 0; place < range_points; ++place)
    values.push_back(value_in({50, 8200, 8, logarithmic}, place, 1));
  std::ranges::sort(values);
  CHECK(values.front() == 56);
  CHECK(values.back() == 8200);
  CHECK(std::ranges::all_of(values, [](std::int64_t each) { return each % 8 == 0; }));
  CHECK(values[range_points / 2] == Approx(logarithmic ? 678 : 4128).epsilon(0.1));
  CHECK_THROWS_WITH(value_in({65, 127, 64}, 0, 0), mentions("hold a multiple of 64"));
  CHECK_THROWS_WITH(value_in({0, 127}, 0, 0), mentions("start at 1"));
}

TEST_CASE("a NumPy file gives its shape and its bytes to a buffer of its type") {
  const npy_reader floats(npy_bytes("'<f4'", "(3, 2)", 24, "False", GENERATE(as<char>{}, 1, 2, 3)));
  CHECK(floats.array().shape == std::vector<std::int64_t>{3, 2});
  CHECK(std::string(floats.array().bytes, floats.array().byte_count) == std::string(24, 'x'));
  CHECK_NOTHROW(floats.check_items({.type = element::f32, .bytes = 8}));
  CHECK_THROWS_WITH(floats.check_items({.type = element::f32, .bytes = 16}), mentions("no whole number of items"));
  CHECK_THROWS_WITH(floats.check_items(layout_of<int>()), mentions("its dtype is '<f4', but the buffer needs '<i4'"));
  CHECK_NOTHROW(npy_reader(npy_bytes("'<u2'", "(4,)", 8, "True")).check_items({.type = element::bf16, .bytes = 2}));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f2'", "(4,)", 8)).check_items({.type = element::bf16, .bytes = 2}),
                    mentions("bfloat16"));
}

TEST_CASE("a NumPy file that would be misread is refused with the cause") {
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f4'", "(3, 2)", 23)), mentions("cut short"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f4'", "(4611686018427387904, 4)", 8)), mentions("cut short"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f4'", "(3, 2)", 24, "True")), mentions("Fortran order"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'>f4'", "(2,)", 8)), mentions("big-endian"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'|O'", "(2,)", 8)), mentions("not a number"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("[('a',)]", "(2,)", 8)), mentions("header is damaged"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f4'", "(0, 2)", 0)), mentions("holds no item"));
  CHECK_THROWS_WITH(npy_reader("PK\x03\x04 and so on"), mentions(".npz"));
  CHECK_THROWS_WITH(npy_reader(npy_bytes("'<f4'", "(2,)", 8).substr(0, 30)), mentions("header is cut short"));
}

TEST_CASE("a struct takes a structured array of its layout, or numbers of its own type") {
  struct plane_point {
    float x, y;
  };
  struct alignas(16) quad {
    float values[4];
  };
  struct tagged {
    char tag;
    double sides[2];
  };
  const auto check = [](const char* type, const item_layout& item) {
    npy_reader(npy_bytes(type, "(12,)", 288)).check_items(item);
  };
  for (const char* type :
       {"[('x', '<f4'), (\"it's (y)\", '<f4')]", "[('at', [('xy', '<f4', (2,))])]", "'<f4'", "'<c8'"}) {
    CHECK_NOTHROW(check(type, layout_of<plane_point>()));
  }
  CHECK_NOTHROW(check("'<u8'", layout_of<plane_point>()));
  CHECK_NOTHROW(check("[('x', '<f4'), ('y', '<f4')]", layout_of<float>()));
  CHECK_NOTHROW(check("[('tag', '|i1'), ('', '|V7'), ('sides', '<f8', (2,))]", layout_of<tagged>()));
  CHECK_THROWS_WITH(check("'<f8'", layout_of<plane_point>()), mentions("wider than any member"));
  CHECK_THROWS_WITH(check("'<i4'", layout_of<plane_point>()), mentions("'<i4' where the struct starts with '<f4'"));
  CHECK_THROWS_WITH(check("'<f8'", layout_of<quad>()), mentions("'<f8' where the struct starts with '<f4'"));
  CHECK_THROWS_WITH(check("[('tag', '|i1'), ('sides', '<f8', (2,))]", layout_of<tagged>()), mentions("align=True"));
  CHECK_THROWS_WITH(check("[('x', '<f4'), ('y', '>f4')]", layout_of<plane_point>()), mentions("big-endian"));
  CHECK_THROWS_WITH(check("[('x', '<f4'), ('y', '<i4')]", layout_of<float>()), mentions("the buffer needs '<f4'"));
}
