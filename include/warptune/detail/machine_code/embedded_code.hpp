// The device code that an object file holds for one target, as nodes.
#pragma once

#include <list>

#include <warptune/detail/binary/fatbin.hpp>
#include <warptune/detail/machine_code/cubin_code.hpp>
#include <warptune/detail/machine_code/ptx_code.hpp>

namespace warptune::detail {

/// The driver takes the newest machine code of the device's generation, or else the newest PTX. 0 stands for any
/// device.
inline std::vector<fatbin_image> images_for(std::vector<fatbin_image> images, int arch) {
  if (arch == 0) return images;
  std::erase_if(images, [&](const fatbin_image& each) {
    return each.arch > arch || (!each.is_ptx && each.arch / 10 != arch / 10);
  });
  const auto rank = [](const fatbin_image& each) { return std::pair(!each.is_ptx, each.arch); };
  if (images.empty()) return images;
  const auto best = rank(std::ranges::max(images, {}, rank));
  std::erase_if(images, [&](const fatbin_image& each) { return rank(each) != best; });
  return images;
}

class embedded_code {
 public:
  embedded_code(std::string_view fatbins, int arch, code_graph& graph, const node_finder& find_undefined)
      : graph_(&graph) {
    const std::vector<fatbin_image> all = fatbin_images(fatbins);
    is_readable_ = !all.empty();
    for (const fatbin_image& each : images_for(all, arch)) {
      if (each.is_ptx) {
        modules_.emplace_back(each.content(), graph);
      } else {
        cubins_.emplace_back(each.content(), graph, find_undefined);
      }
    }
  }

  /// A kernel or variable that the object registers. It refers to nothing if the target has no code for it.
  code_node& registered(const std::string& name) {
    if (!is_readable_) throw error("a library that it calls has device code for link-time optimisation only");
    code_node all;
    for (cubin_code& each : cubins_) {
      if (code_node* found = each.find(name)) all.references.push_back({.target = found});
    }
    for (ptx_code& each : modules_) {
      if (code_node* found = each.find(name)) all.references.push_back({.target = found});
    }
    return graph_->add(std::move(all));
  }

  /// What its relocatable code offers to other files.
  std::vector<code_reference> exported(const std::string& name) {
    std::vector<code_reference> all;
    for (cubin_code& each : cubins_) {
      if (code_node* found = each.is_relocatable() ? each.find(name, true) : nullptr) all.push_back({.target = found});
    }
    return all;
  }

 private:
  code_graph* graph_;
  bool is_readable_ = false;
  std::list<cubin_code> cubins_;
  std::list<ptx_code> modules_;
};

}  // namespace warptune::detail
