#pragma once

// What the stack wrote down, read and given to the episodes that it tells of.

#include "features/serve/switchboard.hpp"

namespace wfcore {

/// Throws Error::bad_input with the cause. Of a folder, it reads what was written `since` then.
std::vector<Record> read_stack_record(const fs::path& path,
                                      const std::vector<fs::path>& plugin_folders, double since);

/// The records, by task.
struct SortedRecords {
  struct Entry {
    Record record;
    const ServedEpisode* episode = nullptr; ///< Known if it has the id of a call.
  };
  std::map<std::size_t, std::vector<Entry>> by_task{};
  std::vector<Record> of_no_task{};
};

SortedRecords sort_records(std::vector<Record> records, const TaskFinder& tasks,
                           const Switchboard& switchboard);

/// One conversation of a task, or with a null `episode` one that was due and never came.
struct SeenEpisode {
  ServedEpisode* episode;
  Observations seen;
};

/// Gives each of a task's episodes its record or the fault of having none. A reward that is left
/// over is a fault of the last.
void attach_records(std::vector<SeenEpisode>& episodes, std::vector<SortedRecords::Entry> entries,
                    const std::string& path);

} // namespace wfcore
