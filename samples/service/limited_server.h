// A server on which no client can take much memory or hold a worker for long. cpp-httplib itself bounds neither its
// queue, nor the number of headers, nor the time of a whole request.
#pragma once

#include <httplib.h>

#include <chrono>
#include <semaphore>

constexpr size_t kMaxBodyBytes = 16 << 10;
constexpr size_t kMaxRequestBytes = 2 * kMaxBodyBytes;
constexpr std::chrono::seconds kRequestTime{3};
constexpr int kMaxWaiting = 128;

/// With the queue full, it accepts no more connections until one ends.
class BoundedPool : public httplib::ThreadPool {
 public:
  explicit BoundedPool(int workers) : ThreadPool(static_cast<size_t>(workers)), room_(workers + kMaxWaiting) {}

  void enqueue(std::function<void()> job) override {
    room_.acquire();
    ThreadPool::enqueue([this, job = std::move(job)] {
      job();
      room_.release();
    });
  }

 private:
  std::counting_semaphore<> room_;
};

/// Reading fails once a request has had its bytes or its time.
class LimitedStream : public httplib::Stream {
 public:
  explicit LimitedStream(Stream& inner) : inner_(inner) {}

  ssize_t read(char* bytes, size_t count) override {
    if (left_ == 0 || is_late()) return -1;
    const ssize_t got = inner_.read(bytes, std::min(count, left_));
    if (got > 0) left_ -= static_cast<size_t>(got);
    return got;
  }

  /// Closing on unread bytes would reset the connection, and the client might then lose the answer.
  void finish() {
    shutdown(socket(), SHUT_WR);
    for (char ignored[4096]; !is_late() && inner_.read(ignored, sizeof ignored) > 0;) continue;
  }

  ssize_t write(const char* bytes, size_t count) override { return inner_.write(bytes, count); }
  bool is_readable() const override { return inner_.is_readable(); }
  bool is_writable() const override { return inner_.is_writable(); }
  void get_remote_ip_and_port(std::string& ip, int& port) const override { inner_.get_remote_ip_and_port(ip, port); }
  void get_local_ip_and_port(std::string& ip, int& port) const override { inner_.get_local_ip_and_port(ip, port); }
  socket_t socket() const override { return inner_.socket(); }

 private:
  using Clock = std::chrono::steady_clock;

  bool is_late() const { return Clock::now() > deadline_; }

  Stream& inner_;
  size_t left_ = kMaxRequestBytes;
  Clock::time_point deadline_ = Clock::now() + kRequestTime;
};

class LimitedServer : public httplib::Server {
 public:
  explicit LimitedServer(int workers) {
    new_task_queue = [workers] { return new BoundedPool(workers); };
    set_tcp_nodelay(true);
    set_payload_max_length(kMaxBodyBytes);
    // The library's SO_REUSEPORT would let a second server share the port unnoticed.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    set_pre_routing_handler([](const httplib::Request& request, httplib::Response& response) {
      if (request.has_header("Content-Encoding")) response.status = 415;  // It could unpack to any size.
      const bool has_length = request.has_header("Content-Length") && !request.has_header("Transfer-Encoding");
      if (request.method == "POST" && !has_length) response.status = 411;
      return response.status > 0 ? HandlerResponse::Handled : HandlerResponse::Unhandled;
    });
  }

  /// Gives the port, which is any free one for 0. It is negative after a failure.
  int open(const std::string& host, int port) {
    const int bound = port == 0 ? bind_to_any_port(host) : bind_to_port(host, port) ? port : -1;
    // The library's backlog of 5 would make a burst of clients wait for a second.
    return bound >= 0 && ::listen(svr_sock_, kMaxWaiting) == 0 ? bound : -1;
  }

 private:
  // A connection has a worker to itself, so it gets one request.
  bool process_and_close_socket(socket_t socket) override {
    const time_t seconds = kRequestTime.count();
    const bool served = httplib::detail::process_client_socket(socket, seconds, 0, seconds, 0, [this](auto& inner) {
      LimitedStream stream(inner);
      bool closed = false;
      const bool answered = process_request(stream, /*close_connection=*/true, closed, nullptr);
      stream.finish();
      return answered;
    });
    close(socket);
    return served;
  }
};
