// Takes the CUDA backend's place in a tuner, and answers with times that were recorded on a GPU. Its times are
// MODELLED.
//
// $RECORDED_TIMES names a file. Its first line holds the place of the kernel's first size among its arguments, the
// number of sizes, the device's architecture and SMs, and the milliseconds that a new process needs to open it. Each
// other line holds the time, the registers, the sizes and the config. The kernel's first argument has to be 64 floats.
// It also builds with warptune's first release, which is the benchmark's peer.
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#if __has_include(<warptune/detail/backends/host/backend.hpp>)
#include <warptune/detail/backends/host/backend.hpp>
using opened_backend = std::unique_ptr<warptune::detail::backend>;
#else
#include <warptune/host/backend.hpp>
using opened_backend = warptune::detail::backend*;
#endif

#if __has_include(<warptune/detail/backends/cuda/open.hpp>)
#include <warptune/detail/backends/cuda/open.hpp>
#endif

namespace warptune::detail {
namespace {

void wait_ms(double time) { std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(time)); }

class recorded_device : public host_backend {
 public:
  recorded_device() {
    const auto start = std::chrono::steady_clock::now();
    std::ifstream file(std::getenv("RECORDED_TIMES"));
    double open_ms = 0;
    file >> first_size_ >> sizes_ >> arch_ >> sms_ >> open_ms;
    recorded next;
    for (std::string key; file >> next.time_ms >> next.registers && std::getline(file, key);) table_[key] = next;
    std::this_thread::sleep_until(start + std::chrono::duration<double, std::milli>(open_ms));
  }

  device_info device() const override {
    device_info made{"A model of a recorded GPU", arch_, "", "recorded", false};
    set_sms(made);
    return made;
  }

  /// The name is the kernel's, and then each parameter as NAME=VALUE.
  void name_work(const std::string& name) override {
    config_.clear();
    std::istringstream words(name);
    for (std::string word; words >> word;) {
      if (word.find('=') != std::string::npos) config_ += " " + word.substr(word.find('=') + 1);
    }
  }

  entry_point load(const program& /*code*/, const std::vector<constant_spec>& /*constants*/) override {
    return [] {};
  }

  std::string prepare(entry_point /*kernel*/, const shape& size, footprint& uses) override {
    uses.block = static_cast<int>(size.block.count());
    uses.registers = table_[config_].registers;
    return "";
  }

  /// A size that was not recorded is one of the small ones at which a candidate is only checked.
  void launch(entry_point /*kernel*/, const shape& /*size*/, void** arguments) override {
    std::string key;
    for (int i = 0; i < sizes_; ++i) key += " " + std::to_string(*static_cast<int*>(arguments[first_size_ + i]));
    const auto found = table_.find(key + config_);
    last_ms_ = found != table_.end() ? found->second.time_ms : 0.01;
    if (last_ms_ <= 0) throw candidate_failure{status::launch_error, "it failed when it was recorded"};
    std::fill_n(*static_cast<float**>(arguments[0]), 64, 1.0F);
    wait_ms(last_ms_);
  }

  int launches_per_sample(double launch_ms, cache_mode /*cache*/) const override {
    return static_cast<int>(std::clamp(0.1 / launch_ms, 1.0, 8.0));
  }

  double time_ms(timed_work& work) override {
    for (int i = 0; i < work.launches; ++i) work.run();
    return last_ms_;
  }

 private:
  struct recorded {
    double time_ms = 0;
    int registers = 0;
  };

  template <class Device>
  void set_sms(Device& made) const {
    if constexpr (requires { made.sms; }) made.sms = sms_;
  }

  int first_size_ = 0;
  int sizes_ = 0;
  int arch_ = 0;
  int sms_ = 0;
  std::map<std::string, recorded> table_;  // by sizes and config, and for the registers by config alone
  std::string config_;
  double last_ms_ = 0;
};

}  // namespace

#if __has_include(<warptune/detail/backends/cuda/open.hpp>)
template <default_stream StreamZero>
opened_backend open_cuda_backend(int /*ordinal*/) {
  return opened_backend(new recorded_device);
}

template opened_backend open_cuda_backend<default_stream::legacy>(int);
template opened_backend open_cuda_backend<default_stream::per_thread>(int);
#else
opened_backend open_cuda_backend(int /*ordinal*/) { return opened_backend(new recorded_device); }
#endif

}  // namespace warptune::detail
