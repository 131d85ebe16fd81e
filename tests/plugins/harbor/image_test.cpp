#include "plugins/containers/providers.hpp"
#include "tasks.hpp"

using namespace wfcore;
using namespace wfcore::test;

namespace {

void check_images(const std::string& provider) {
  const std::string image = host_variable("WFCORE_IMAGE").value_or("");
  const std::string from = "FROM " + image + "\n";
  HarborProject project;
  project.task("built", "",
               {{"environment/Dockerfile",
                 from + "WORKDIR /app\nENV TWO=2\nRUN echo 40 + TWO > numbers.txt\n"}});
  project.task("named", fmt::format("docker_image = '{}'\nworkdir = '/app'", image));
  fs::remove(project / "tasks/named/environment/Dockerfile");
  project.task("unbuildable", "",
               {{"environment/Dockerfile", from + "RUN echo no-$((6 * 7)); false"}});
  project.task("user", "",
               {{"environment/Dockerfile", from + "USER nobody"},
                {"tests/test.sh", HarborProject::rewards_if("[[ $(id -un) == nobody ]]")}});
  project.task("unpullable", "docker_image = 'localhost/absent:1'");
  project.choose(
      "'" + provider + "'",
      fmt::format("[run]\nretries = 1\n[provider.{}]\nbuild_options = ['--network=none']",
                  provider));
  auto lines = project.results();
  check_passed(lines["built"]);
  check_passed(lines["named"]);
  check_skipped(lines["unbuildable"], "image-unavailable", "no-42");
  check_error(lines["unpullable"], "cannot pull localhost/absent:1"); // no registry answers
  check_passed(lines["user"]);
  CHECK(field(lines["unbuildable"], "attempts").is_null());
  CHECK(output_of({provider, "ps", "--all", "--quiet"}).empty());

  const Strings list{provider, "images", "--quiet", "localhost/wfcore-task"};
  const std::string built = output_of(list);
  CHECK(!built.empty());
  check_passed(project.run({"--only", "*/built"}).only());
  // Images of the same second are listed in any order.
  const std::string rebuilt = output_of(list);
  CHECK(std::ranges::is_permutation(split_lines(rebuilt), split_lines(built)));
}

} // namespace

TEST_CASE("Docker builds a Harbor task's image once, and skips a task whose image does not build") {
  AMONG_PROVIDERS();
  check_images("docker");
}

TEST_CASE("Podman builds a Harbor task's image once, and skips a task whose image does not build") {
  AMONG_PROVIDERS();
  check_images("podman");
}
