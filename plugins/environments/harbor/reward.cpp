#include "reward.hpp"

#include "common/text.hpp"

namespace harbor {
namespace {

wf::Error unreadable(const std::string& file, const std::string& content,
                     const std::string& expected) {
  constexpr std::size_t shown_bytes = 100;
  const std::string text(common::trim(content));
  return wf::Error::broken(
      file +
          (text.empty() ? " is empty" : " is not " + expected + ": " + text.substr(0, shown_bytes)),
      "make tests/test.sh write " + expected + " to /logs/verifier/" + file);
}

} // namespace

wf::Verdict verdict_from_text(const std::string& content) {
  const std::string text(common::trim(content));
  const char* end = text.data() + text.size();
  double reward = 0;
  const auto parsed = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, reward);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(reward)) {
    throw unreadable("reward.txt", content, "a finite number");
  }
  return {reward, wf::Object{{"reward", reward}}};
}

wf::Verdict verdict_from_json(const std::string& content) {
  wf::Object rewards;
  try {
    rewards = wf::parse_json(content).object();
    for (auto& [name, value] : rewards) {
      value = value.is_bool() ? static_cast<double>(value.boolean()) : value.number();
      if (!std::isfinite(value.number())) {
        throw wf::Error::bad_input(name);
      }
    }
  } catch (const wf::Error&) {
    throw unreadable("reward.json", content, "an object of finite numbers");
  }
  const wf::Json state = rewards;
  const wf::Json& reward = rewards.size() == 1 ? rewards[0].value : state["reward"];
  if (reward.is_null()) {
    throw unreadable("reward.json", content, "an object with one key, or with the key 'reward'");
  }
  return {reward.number(), state};
}

} // namespace harbor
