#include "task_image.hpp"

#include "conventions.hpp"

namespace container {
namespace {

/// The end of the output, where a build says what went wrong.
std::string last_part(const std::string& output) {
  constexpr std::size_t most = 600;
  const std::string text = trimmed(output);
  return text.size() <= most ? text : "..." + text.substr(text.size() - most);
}

void obtain(const Client& client, const wf::Strings& arguments, std::chrono::seconds limit,
            const std::string& what, const std::string& fix) {
  const wf::Finished finished = wf::run({.argv = client.argv(arguments), .timeout = limit});
  if (finished.ok()) {
    return;
  }
  wf::log(finished.out + finished.err);
  client.require_up();
  const std::string cause = finished.timed_out
                                ? "it took more than " + std::to_string(limit.count()) + " s"
                                : last_part(finished.out + finished.err);
  throw wf::image_unavailable("cannot " + what + ": " + cause, fix);
}

/// The runtime's layer cache makes every build after the first cheap, and unlike a hash of the
/// context it also notices a new base image.
std::string build(const Client& client, const wf::SandboxSpec& spec, const wf::Strings& options) {
  std::string tag = "localhost/wfcore-task:" + std::to_string(std::hash<std::string>()(spec.build));
  wf::Strings arguments{"build", "--force-rm", "--tag", tag};
  add(arguments, options);
  arguments.push_back(spec.build);
  obtain(client, arguments, spec.image_timeout, "build " + spec.build,
         "mend the Dockerfile, or give the build what it fetches");
  return tag;
}

} // namespace

TaskImage fetch_task_image(const Client& client, const wf::SandboxSpec& spec,
                           const wf::Strings& build_options) {
  TaskImage image;
  image.name = spec.build.empty() ? spec.image : build(client, spec, build_options);
  const wf::Strings inspect{"image", "inspect", "--format={{json .Config}}", "--", image.name};
  wf::Finished found = client.attempt(inspect);
  if (!found.ok()) {
    obtain(client, {"pull", "--", image.name}, spec.image_timeout, "pull " + image.name,
           "log in to its registry, or load the image beforehand");
    found.out = client.must(inspect);
  }
  if (!spec.image_settings) {
    return image;
  }
  const wf::Json config = wf::parse_json(found.out);
  const std::string user = config["User"].string_or();
  if (const std::string name = user.substr(0, user.find(':'));
      !name.empty() && name != "root" && name != "0") {
    throw wf::image_unavailable("the task's image is for the user " + user +
                                    ", and a sandbox runs only as root",
                                "drop USER from the image");
  }
  const std::string folder = config["WorkingDir"].string_or();
  image.working_folder = folder.empty() ? "/" : folder;
  for (const std::string& assignment : config["Env"].strings()) {
    const std::size_t equals = assignment.find('=');
    image.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
  }
  return image;
}

} // namespace container
