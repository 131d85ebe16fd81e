#include "task_image.hpp"

#include "conventions.hpp"
#include "registry_errors.hpp"

namespace container {
namespace {

/// The end of the output, where a build says what went wrong.
std::string last_part(const std::string& output) {
  constexpr std::size_t most = 600;
  const std::string text = trimmed(output);
  return text.size() <= most ? text : "..." + text.substr(text.size() - most);
}

/// Pulls or builds. It is the task's fault, and so a skip, only if the registry says that there is
/// no such image, or if a build fails for a reason other than the network.
void obtain(const Client& client, const wf::Strings& arguments, std::chrono::seconds limit,
            const std::string& what, const std::string& fix) {
  const wf::Finished finished = client.run(arguments, limit);
  if (finished.ok()) {
    return;
  }
  const std::string output = finished.out + finished.err;
  wf::log(output);
  client.require_up();
  const std::string failed = "cannot " + what + ": ";
  if (finished.timed_out) {
    throw wf::Error::broken(failed + "it took more than " + std::to_string(limit.count()) + " s",
                            "raise the task's time for its image, or get the image beforehand");
  }
  if (mentions(output, {"short-name "})) {
    throw wf::Error::broken(failed + last_part(output),
                            "name the base image's registry in the Dockerfile, or set "
                            "unqualified-search-registries in registries.conf");
  }
  if (arguments.front() == "pull" ? !tells_of_missing_image(output) : tells_of_outage(output)) {
    throw registry_outage(failed + last_part(output));
  }
  throw wf::image_unavailable(failed + last_part(output), fix);
}

/// Docker takes a name without a registry for Docker Hub's, and Podman refuses it.
std::string with_registry(const std::string& image) {
  const std::size_t slash = image.find('/');
  const std::string first = image.substr(0, slash);
  const bool has_registry = slash != std::string::npos &&
                            (first == "localhost" || first.find_first_of(".:") != first.npos);
  return has_registry ? image : "docker.io/" + image;
}

/// The runtime's layer cache makes every build after the first cheap, and unlike a hash of the
/// context it also notices a new base image.
std::string build(const Client& client, const wf::SandboxSpec& spec, const wf::Strings& options) {
  std::string tag = "localhost/wfcore-task:" + std::to_string(std::hash<std::string>()(spec.build));
  wf::Strings arguments{"build", "--force-rm", "--tag", tag};
  // Podman would prefer a Containerfile.
  if (const std::string file = spec.build + "/Dockerfile"; std::filesystem::exists(file)) {
    add(arguments, {"--file", file});
  }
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
    obtain(client, {"pull", "--", with_registry(image.name)}, spec.image_timeout,
           "pull " + image.name, "log in to its registry, or load the image beforehand");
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
