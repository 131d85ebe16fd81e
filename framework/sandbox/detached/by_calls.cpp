#include "sandbox/detached/carry.hpp"

#include "base/masking.hpp"
#include "base/text.hpp"
#include "sandbox/guest/resumable.hpp"
#include "sandbox/provider_calls.hpp"
#include "sandbox/upload/parts.hpp"
#include "worker/background.hpp"

#include <future>
#include <list>

namespace wfcore {
namespace {

/// A call that brings new bytes makes the guest answer the one before it, so few are under way.
constexpr std::size_t max_calls = 3;
constexpr Milliseconds longest_poll = 20s;
constexpr std::size_t largest_answer = std::size_t{4} << 20;
constexpr std::size_t smallest_answer = 256;
/// Linux takes 128 KiB in an argument, and a provider may quote the whole command into one.
constexpr std::size_t largest_argument = 65536;
/// How long the worker gets to answer the guest, before a call goes out only to listen.
constexpr Milliseconds answer_time = 100ms;

/// How many bytes of the link fit in that much text, beside its marks and line ends.
std::size_t bytes_in_text(std::size_t characters) {
  return characters > 128 ? (characters - 120) * 7 / 10 : 0;
}

class CallCarrier {
public:
  CallCarrier(const GuestSite& site, Fd local)
      : site_(site), stream_(std::move(local)), disruption_(site), pace_(site.constraints),
        argument_room_(bytes_in_text(std::min(
            site.constraints.max_argument_bytes.value_or(largest_argument), largest_argument))),
        answer_ceiling_(
            std::min(bytes_in_text(site.constraints.max_output_bytes.value_or(2 * largest_answer)),
                     largest_answer)) {
    if (const auto limit = site.constraints.max_call_seconds) {
      patience_ = std::min<Milliseconds>(patience_, 500ms * *limit);
    }
  }

  void run() {
    while (!stream_.ended()) {
      std::vector<pollfd> events{stream_.wanted()};
      for (const Call& call : calls_) {
        events.push_back({call.ended.get(), POLLIN, 0});
      }
      ::poll(events.data(), events.size(), poll_timeout(next_call()));
      read_local();
      auto event = events.begin() + 1;
      for (auto call = calls_.begin(); call != calls_.end(); ++event) {
        if (event->revents != 0) {
          finish(*call);
          call = calls_.erase(call);
        } else {
          ++call;
        }
      }
      if (!stream_.ended() && Clock::now() >= next_call()) {
        start_call();
      }
    }
    dismiss();
  }

private:
  struct Call {
    std::future<Finished> result;
    Fd ended;
    Clock::time_point began;
    std::uint64_t end; ///< Of the bytes that it brings.
    std::size_t most;  ///< Of those that it may take back.
  };

  void read_local() {
    const std::uint64_t before = stream_.produced();
    stream_.fill();
    if (stream_.produced() != before) {
      latest_byte_ = Clock::now();
      first_byte_ = before == offered_ ? latest_byte_ : first_byte_;
    }
  }

  Clock::time_point next_call() const {
    const std::size_t waiting = stream_.produced() - offered_;
    if (calls_.size() >= (waiting > 0 ? max_calls : 1)) {
      return never;
    }
    return std::max(disruption_.next_attempt(),
                    waiting > 0 ? std::min(first_byte_ + longest_gathering,
                                           latest_byte_ + gathering_pause(waiting))
                                : listen_at_);
  }

  /// The next piece as an argument. That names an uploaded file if the piece is large, or holds one
  /// of the user's secrets: arguments show in lists of processes and in a service's logs.
  std::string offer() {
    const std::size_t waiting = stream_.produced() - offered_;
    const Piece piece = stream_.piece(offered_, waiting > argument_room_ ? pace_.size() : waiting);
    const bool by_upload = waiting > argument_room_ || masked(piece.bytes) != piece.bytes;
    std::string argument =
        by_upload ? "@" + upload_part(site_, pack_piece(piece), pace_) : piece_as_text(piece);
    offered_ = piece.end();
    return argument;
  }

  void start_call() {
    Command command;
    try {
      command.argv = {site_.program,
                      "exchange",
                      site_.socket(),
                      std::to_string(patience_.count()),
                      std::to_string(std::min(answer_size_, answer_ceiling_)),
                      offer()};
    } catch (const Error& error) {
      disruption_.note_failure(error.what());
      return;
    }
    Pipe ended = make_pipe();
    std::packaged_task<Finished()> task([provider = site_.provider, name = site_.sandbox, command] {
      work_in_background();
      return exec_collecting(*provider, name, command);
    });
    calls_.push_back({task.get_future(), std::move(ended.read), Clock::now(), offered_,
                      std::min(answer_size_, answer_ceiling_)});
    std::thread([](auto work, Fd) { work(); }, std::move(task), std::move(ended.write)).detach();
  }

  void finish(Call& call) {
    Finished finished;
    try {
      finished = call.result.get();
    } catch (const Error& error) {
      return fail(call, error.what());
    }
    const std::string& said = finished.out.text();
    if (const std::optional<Piece> piece = piece_from_text(said)) {
      return take(call, *piece);
    }
    if (contains(said, guest_is_gone)) {
      throw Error::broken("the guest helper's process has gone");
    }
    if (has_part_of_piece(said)) {
      answer_ceiling_ = std::max(std::min(call.most, said.size()) / 2, smallest_answer);
      return fail(call, fmt::format("exec cut or changed its output of {} bytes", said.size()));
    }
    fail(call, fmt::format("exec gave {}: {}", finished.ending(), words_of(finished)));
  }

  void take(const Call& call, const Piece& piece) {
    disruption_.end();
    stream_.take(piece);
    offered_ = stream_.confirmed() < call.end ? stream_.confirmed()
                                              : std::max(offered_, stream_.confirmed());
    const bool full = piece.bytes.size() >= call.most;
    if (full && Clock::now() - call.began < patience_ / 2) {
      answer_size_ = std::min(2 * answer_size_, largest_answer);
    }
    listen_at_ = Clock::now() + (full || piece.bytes.empty() ? 0ms : answer_time);
  }

  /// The cause may be a limit on time or on output that the provider has not declared.
  void fail(const Call& call, const std::string& cause) {
    const auto lasted = std::chrono::duration_cast<Milliseconds>(Clock::now() - call.began);
    if (lasted > 1s) {
      patience_ = std::min(patience_, lasted / 2);
    }
    answer_size_ = std::max(call.most / 2, smallest_answer);
    offered_ = stream_.confirmed();
    disruption_.note_failure(cause);
  }

  void dismiss() {
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        if (exec_collecting(*site_.provider, site_.sandbox,
                            {{site_.program, "dismiss", site_.socket()}})
                .ok()) {
          break;
        }
      } catch (const Error&) {
        continue; // `destroy` follows, and a guest that hears nothing ends by itself
      }
    }
    for (const Call& call : calls_) {
      call.result.wait();
    }
  }

  const GuestSite& site_;
  ResumableStream stream_;
  Disruption disruption_;
  UploadPace pace_;
  std::size_t argument_room_;
  std::size_t answer_ceiling_;
  std::size_t answer_size_ = std::size_t{1} << 20;
  Milliseconds patience_ = longest_poll;
  std::list<Call> calls_;
  std::uint64_t offered_ = 0; ///< Bytes before this are confirmed, or in a call under way.
  Clock::time_point first_byte_;
  Clock::time_point latest_byte_;
  Clock::time_point listen_at_;
};

} // namespace

void carry_by_calls(const GuestSite& site, Fd local) {
  CallCarrier(site, std::move(local)).run();
}

} // namespace wfcore
