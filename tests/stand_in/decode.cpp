// Decodes one kernel: lays out its registers and memory, and gives each instruction its meaning.
#include "module.hpp"
#include "statement.hpp"

namespace stand_in {
namespace {

class decoder {
 public:
  decoder(token_span tokens, module& owner) : left_(tokens), owner_(&owner) {
    const char* axes[] = {".x", ".y", ".z"};
    for (int axis = 0; axis < 3; ++axis) {
      for (const auto& [name, first] : {std::pair{"%tid", tid},
                                        {"%ntid", ntid},
                                        {"%ctaid", ctaid},
                                        {"%nctaid", nctaid},
                                        {"%cluster_ctaid", cluster_ctaid},
                                        {"%cluster_nctaid", cluster_nctaid},
                                        {"%clusterid", clusterid},
                                        {"%nclusterid", nclusterid}}) {
        scopes_[0][std::string(name) + axes[axis]] = first + axis;
      }
    }
    scopes_[0].insert({{"%laneid", laneid},
                       {"%warpid", warpid},
                       {"%cluster_ctarank", cluster_ctarank},
                       {"%cluster_nctarank", cluster_nctarank},
                       {"%envreg1", grid_workspace_high},
                       {"%envreg2", grid_workspace_low},
                       {"%lanemask_lt", lanemask_lt},
                       {"%lanemask_le", lanemask_le},
                       {"%lanemask_ge", lanemask_ge},
                       {"%lanemask_gt", lanemask_gt},
                       {"%globaltimer", timer},
                       {"%clock64", cycles},
                       {"%clock", cycles},
                       {"_", sink},
                       {"WARP_SZ", constant(32)}});
  }

  kernel_code decode() {
    read_signature();
    while (!left_.empty()) read_statement();
    for (const auto& [index, label] : branches_) {
      if (!labels_.contains(label)) unsupported("a branch to " + std::string(label));
      code_.instructions[index].target = labels_[label];
    }
    if (dynamic_shared_ != sink) {
      code_.constants[~static_cast<std::size_t>(dynamic_shared_)].fill(
          aligned(code_.static_shared_bytes, dynamic_shared_alignment));
    }
    code_.instructions.emplace_back().kind = instruction::flow::exit;
    return std::move(code_);
  }

 private:
  /// Removes and gives the tokens before the first of `ends`, and drops that one.
  static token_span cut(token_span& tokens, std::initializer_list<std::string_view> ends) {
    const auto end = std::find_first_of(tokens.begin(), tokens.end(), ends.begin(), ends.end());
    const token_span before(tokens.begin(), end);
    tokens = tokens.subspan(std::min(before.size() + 1, tokens.size()));
    return before;
  }

  int constant(word value) {
    code_.constants.emplace_back().fill(value);
    return ~static_cast<int>(code_.constants.size() - 1);
  }

  int place(const variable& declared, std::size_t& used) {
    const std::size_t offset = aligned(used, declared.alignment);
    used = offset + declared.size;
    return constant(offset);
  }

  static std::optional<dim3> dimensions_after(token_span tokens, std::initializer_list<std::string_view> directives) {
    cut(tokens, directives);
    if (tokens.empty()) return std::nullopt;
    unsigned lengths[] = {1, 1, 1};
    for (std::size_t at = 0; at < tokens.size() && at < 6 && tokens[at][0] != '.'; at += 2) {
      lengths[at / 2] = static_cast<unsigned>(parse_literal(tokens[at]).value());
      if (at + 1 == tokens.size() || tokens[at + 1] != ",") break;
    }
    return dim3(lengths[0], lengths[1], lengths[2]);
  }

  void read_signature() {
    cut(left_, {"("});
    for (token_span list = cut(left_, {")"}); !list.empty();) {
      const variable declared = parse_variable(cut(list, {","}));
      scopes_[0][std::string(declared.name)] = place(declared, code_.parameter_bytes);
      code_.parameters.push_back({code_.parameter_bytes - declared.size, declared.size});
    }
    const token_span directives = cut(left_, {"{"});
    if (const auto bound = dimensions_after(directives, {".maxntid", ".reqntid"}))
      code_.most_threads = static_cast<int>(std::min<word>(volume(*bound), 1024));
    code_.fixed_cluster = dimensions_after(directives, {".reqnctapercluster"}).value_or(code_.fixed_cluster);
    scopes_.emplace_back();
  }

  void declare_registers(token_span tokens) {
    while (tokens.front()[0] == '.') tokens = tokens.subspan(1);
    while (!tokens.empty()) {
      const token_span name = cut(tokens, {","});
      // Numbered registers get their slots on first use.
      if (name.size() == 1) scopes_.back()[std::string(name[0])] = static_cast<int>(code_.registers++);
      if (name.size() > 1) families_.push_back(name[0]);
    }
  }

  void read_statement() {
    const std::string_view first = left_.front();
    if (first == "{" || first == "}") {
      scopes_.resize(first == "{" ? scopes_.size() + 1 : scopes_.size() - 1);
      left_ = left_.subspan(1);
    } else if (left_.size() > 1 && left_[1] == ":") {
      labels_[first] = code_.instructions.size();
      left_ = left_.subspan(2);
    } else if (first.starts_with(".reg")) {
      declare_registers(cut(left_, {";"}));
    } else if (first == ".shared" || first == ".local") {
      const variable declared = parse_variable(cut(left_, {";"}));
      scopes_.back()[std::string(declared.name)] =
          place(declared, first == ".local" ? code_.local_bytes : code_.static_shared_bytes);
    } else if (first == ".pragma") {
      cut(left_, {";"});
    } else {
      read_instruction(cut(left_, {";"}));
    }
  }

  int slot_of(std::string_view name) {
    if (const auto literal = parse_literal(name)) return constant(*literal);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(std::string(name)); found != scope->end()) return found->second;
    }
    const std::string_view family = name.substr(0, name.find_last_not_of("0123456789") + 1);
    if (std::find(families_.begin(), families_.end(), family) != families_.end()) {
      return scopes_[0][std::string(name)] = static_cast<int>(code_.registers++);
    }
    const variable* declared = owner_->find_variable(name);
    if (declared == nullptr) unsupported("the name " + std::string(name));
    if (declared->space != state_space::shared) return constant(declared->address);
    if (!declared->is_extern) return scopes_[0][std::string(name)] = place(*declared, code_.static_shared_bytes);
    if (dynamic_shared_ == sink) dynamic_shared_ = constant(0);
    return dynamic_shared_;
  }

  std::vector<operand> read_operands(token_span tokens) {
    std::vector<operand> all(tokens.empty() ? 0 : 1);
    bool in_vector = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      const std::string_view token = tokens[at];
      if (token == "{" || token == "}") {
        in_vector = token == "{";
      } else if (token == ",") {
        all.resize(all.size() + (in_vector ? 0 : 1));
      } else if (token == "!") {
        all.back().negated = true;
      } else if (token == "|") {
        all.back().second = slot_of(tokens[++at]);
      } else if (token == "+") {
        const bool minus = tokens[at + 1] == "-";
        at += minus ? 2 : 1;
        all.back().offset = (minus ? -1 : 1) * static_cast<std::int64_t>(parse_literal(tokens[at]).value());
      } else if (token == "-") {
        all.back().slots.push_back(constant(0 - parse_literal(tokens[++at]).value()));
      } else if (token != "[" && token != "]") {
        all.back().slots.push_back(slot_of(token));
      }
    }
    return all;
  }

  static statement split_opcode(std::string_view text) {
    statement given;
    given.opcode = text.substr(0, text.find('.'));
    for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
      text.remove_prefix(dot + 1);
      const std::string_view part = text.substr(0, text.find('.'));
      if (const auto type = type_named(part)) given.types.push_back(*type);
      if (!type_named(part)) given.modifiers.emplace_back(part);
    }
    return given;
  }

  void read_instruction(token_span tokens) {
    instruction made;
    if (tokens[0] == "@") {
      made.guard_negated = tokens[1] == "!";
      tokens = tokens.subspan(made.guard_negated ? 2 : 1);
      made.guard = slot_of(tokens[0]);
      tokens = tokens.subspan(1);
    }
    const std::string text(tokens[0]);
    statement given = split_opcode(text);
    if (text == "bra" || text == "bra.uni") {
      made.kind = instruction::flow::branch;
      branches_.emplace_back(code_.instructions.size(), tokens[1]);
    } else if (text == "ret" || text == "exit") {
      made.kind = instruction::flow::exit;
    } else if ((text == "bar.sync" || text == "barrier.sync" || text == "barrier.sync.aligned") && tokens.size() == 2) {
      made.kind = instruction::flow::barrier;
    } else if (text.starts_with("barrier.cluster.arrive")) {
      made.run = [](warp_state&, lane_mask) {};  // arriving and waiting are one step here, at the wait
    } else if (text == "griddepcontrol.wait" || text == "griddepcontrol.launch_dependents") {
      made.run = [](warp_state&, lane_mask) {};  // the kernel before this one has always ended
    } else if (text.starts_with("barrier.cluster.wait")) {
      made.kind = instruction::flow::cluster_barrier;
    } else {
      if (text.starts_with("ld.acquire") || text.starts_with("ld.volatile")) made.kind = instruction::flow::poll;
      if (given.opcode == "call" || given.opcode.empty())
        unsupported("the instruction " + text + " (a call that was not inlined)");
      given.operands = read_operands(tokens.subspan(1));
      for (const auto meaning :
           {memory_action, comparison_action, conversion_action, integer_action, floating_action}) {
        if (!made.run) made.run = meaning(given);
      }
      if (!made.run) made.run = warp_action(given, made.members);
      if (!made.run || !given.modifiers.empty()) unsupported("the instruction " + text);
    }
    code_.instructions.push_back(std::move(made));
  }

  token_span left_;
  module* owner_;
  kernel_code code_;
  std::vector<std::map<std::string, int>> scopes_{1};
  std::vector<std::string_view> families_;
  std::map<std::string_view, std::size_t> labels_;
  std::vector<std::pair<std::size_t, std::string_view>> branches_;
  int dynamic_shared_ = sink;
};

}  // namespace

kernel_code decode_kernel(token_span tokens, module& owner) { return decoder(tokens, owner).decode(); }

}  // namespace stand_in
