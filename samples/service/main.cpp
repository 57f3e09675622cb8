// Classifies handwritten digits over HTTP. SIGHUP loads the weights again, and SIGINT or SIGTERM stops it.

#include <getopt.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>

#include "limited_server.h"
#include "model.h"

namespace {

using nlohmann::json;

constexpr const char* kUsage = "usage: service [--host ADDRESS] [--port 0..65535] [--workers 1..256] [--weights FILE]";

struct Options {
  std::string host = "127.0.0.1", weights = WEIGHTS_FILE;
  int port = 8080, workers = 4;
};

bool parse_number(std::string_view text, int least, int most, int& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && number >= least && number <= most;
}

std::optional<Options> parse_options(int argc, char** argv) {
  const option known[] = {{"host", required_argument, nullptr, 'h'},
                          {"port", required_argument, nullptr, 'p'},
                          {"workers", required_argument, nullptr, 'n'},
                          {"weights", required_argument, nullptr, 'w'},
                          {}};
  Options options;
  for (int key = 0; (key = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
    if (key == 'h') options.host = optarg;
    if (key == 'w') options.weights = optarg;
    if (key == '?' || (key == 'p' && !parse_number(optarg, 0, 65535, options.port)) ||
        (key == 'n' && !parse_number(optarg, 1, 256, options.workers)))
      return {};
  }
  // The library takes an empty host for every address.
  return optind == argc && !options.host.empty() ? std::optional(options) : std::nullopt;
}

std::optional<Image> parse_image(const std::string& body) {
  const json request = json::parse(body, nullptr, /*allow_exceptions=*/false);
  const auto pixels = request.find("pixels");
  const auto is_pixel = [](const json& pixel) { return pixel.is_number() && pixel >= 0 && pixel <= 16; };
  if (pixels == request.end() || !pixels->is_array() || pixels->size() != Image().size() ||
      !std::all_of(pixels->begin(), pixels->end(), is_pixel))
    return {};
  return pixels->get<Image>();
}

void reply(httplib::Response& response, int status, const json& body) {
  response.status = status;
  response.set_content(body.dump() + "\n", "application/json");
}

void add_routes(httplib::Server& server, const Model& model) {
  server.Get("/health", [](const auto&, httplib::Response& response) { reply(response, 200, {{"status", "ok"}}); });
  server.Post("/classify", [&model](const httplib::Request& request, httplib::Response& response) {
    const std::optional<Image> image = parse_image(request.body);
    if (!image) return reply(response, 400, {{"error", "send JSON whose `pixels` are 64 numbers from 0 to 16"}});
    const Probabilities probabilities = model.classify(*image);
    const auto digit = std::ranges::max_element(probabilities) - probabilities.begin();
    reply(response, 200, {{"digit", digit}, {"probabilities", probabilities}});
  });
}

bool load(Model& model, const std::string& path) {
  try {
    model.load(path);
    std::fprintf(stderr, "Loaded %s\n", path.c_str());
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "Refused: %s\n", error.what());
    return false;
  }
}

/// Threads that start later block them too, which leaves them to `sigwait`.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

}  // namespace

int main(int argc, char** argv) {
  const std::optional<Options> options = parse_options(argc, argv);
  if (!options) {
    std::fprintf(stderr, "%s\n", kUsage);
    return 2;
  }
  Model model;
  if (!load(model, options->weights)) return 1;
  LimitedServer server(options->workers);
  add_routes(server, model);
  const int port = server.open(options->host, options->port);
  if (port < 0) {
    std::fprintf(stderr, "Cannot listen on %s, port %d\n", options->host.c_str(), options->port);
    return 1;
  }
  const sigset_t signals = block_signals();
  const std::jthread listener([&] {
    if (!server.listen_after_bind()) std::quick_exit(1);
  });
  while (!server.is_running()) std::this_thread::yield();  // Until then, `stop` would do nothing.
  std::printf("Listening on http://%s:%d\n", options->host.c_str(), port);
  std::fflush(stdout);
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) load(model, options->weights);
  server.stop();
  return 0;
}
