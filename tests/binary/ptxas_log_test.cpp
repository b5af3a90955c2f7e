#include <warptune/detail/binary/inspect.hpp>

#include "../support/scratch.hpp"

namespace {

const std::string ptxas_text = R"([3/9] Building CUDA object blur.cu.o
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function '_ZN5image4blurILi3EEEvPf' for 'sm_90a'
ptxas info    : Function properties for _ZN5image4blurILi3EEEvPf
    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads
ptxas info    : Function properties for _Z6helperv
    96 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 40 registers, used 2 barriers, 4096 bytes smem, 360 bytes cmem[0]
ptxas info    : Compiling entry function 'plain' for 'sm_75'
ptxas info    : Used 8 registers
)";

std::string listing(const std::string& text) {
  std::string all;
  for (const kernel_resources& each : inspect_bytes(text)) {
    all += fmt::format("{} {} {} {} {} {} {};", readable_name(each.symbol), each.arch, each.registers,
                       each.shared_bytes, each.stack_bytes, each.spill_load_bytes.value_or(-1), each.barriers);
  }
  return all;
}

}  // namespace

TEST_CASE("a ptxas log reads the same from Windows, from CI and in colour") {
  for (const std::string& text :
       {ptxas_text, "\xef\xbb\xbf" + replaced(ptxas_text, "\n", " \r\n1>  "),
        replaced(ptxas_text, "\n", "\n2026-01-01T00:00:00Z "), replaced(ptxas_text, " ", "\xc2\xa0"),
        replaced(ptxas_text, "Used ", "\033[1mUsed\033[0m\t")}) {
    CHECK(listing(text) == "image::blur<3> 90 40 4096 24 20 2;plain 75 8 0 0 -1 0;");
  }
}

TEST_CASE("a cut, mixed or foreign log is refused with its line") {
  CHECK_THROWS_WITH(listing(ptxas_text.substr(0, ptxas_text.find("Used 40"))),
                    mentions("line 3: the log is cut short"));
  CHECK_THROWS_WITH(listing(ptxas_text.substr(0, ptxas_text.find(" bytes smem"))),
                    mentions("line 8: the list of resources is cut short"));
  CHECK_THROWS_WITH(listing(replaced(ptxas_text, "Used 40 registers", "")),
                    mentions("line 9") && mentions("parallel jobs"));
  CHECK_THROWS_WITH(listing(replaced(ptxas_text, "Used 40", "Used -4")),
                    mentions("'-4' cannot be a count of registers"));
  CHECK_THROWS_WITH(listing("hello"), mentions("-Xptxas -v"));
}
