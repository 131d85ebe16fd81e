#include "endpoints/tools/tool_list.hpp"

namespace wfcore {

void ToolList::change_to(std::vector<OfferedTool> tools) {
  const std::lock_guard lock(mutex_);
  if (tools != (changes_.empty() ? first_ : changes_.back().toolset).tools) {
    changes_.push_back(
        {Clock::now(), {first_.server, std::move(tools), first_.instructions, first_.may_change}});
    updated_.notify_all();
  }
}

std::size_t ToolList::version() const {
  const std::lock_guard lock(mutex_);
  return changes_.size();
}

const Toolset& ToolList::at(std::size_t version) const {
  const std::lock_guard lock(mutex_);
  return version == 0 ? first_ : changes_.at(version - 1).toolset;
}

std::vector<ToolListChange> ToolList::changes() const {
  const std::lock_guard lock(mutex_);
  return {changes_.begin(), changes_.end()};
}

void ToolList::mark_listed(std::size_t version) {
  const std::lock_guard lock(mutex_);
  for (; listed_version_ < version; ++listed_version_) {
    changes_.at(listed_version_).listed_at = Clock::now();
  }
  updated_.notify_all();
}

std::size_t ToolList::listed_version() const {
  const std::lock_guard lock(mutex_);
  return listed_version_;
}

void ToolList::await_change(std::size_t known_version, Milliseconds limit) const {
  std::unique_lock lock(mutex_);
  updated_.wait_for(lock, limit, [&] { return closed_ || changes_.size() > known_version; });
}

void ToolList::await_listing(std::size_t version, Milliseconds limit) const {
  std::unique_lock lock(mutex_);
  updated_.wait_for(lock, limit, [&] { return closed_ || listed_version_ >= version; });
}

void ToolList::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  updated_.notify_all();
}

bool ToolList::closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

} // namespace wfcore
