#pragma once

// Parts of a record, as wf_reader_api in abi.h describes it.

#include "common/lenient.hpp"

#include <filesystem>

namespace records {

/// The largest file that a reader takes.
inline constexpr std::size_t limit_mib = 1024;

/// One of a record's `calls`. For the usual tools of harnesses it also says how to replay it.
wf::Json noted_call(const std::string& name, const wf::Json& arguments, const std::string& id);

/// Null unless both are whole numbers.
wf::Json token_counts(const wf::Json& input, const wf::Json& output);

/// A message's content, which is a string or a list of parts with `text`.
std::string text_of_content(const wf::Json& content);
/// The text of the last message whose `role` is "user". A string stands for that message.
std::string last_user_text(const wf::Json& messages);

/// Throws Error::bad_input with the file's name.
wf::Json read_json_file(const std::filesystem::path& file);
/// Whether the file's first 64 KiB hold this text, which tells a format without parsing it.
bool begins_with_mention(const std::filesystem::path& file, std::string_view text);
/// In Unix seconds.
double modified_at(const std::filesystem::path& file);

} // namespace records
