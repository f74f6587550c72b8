// A whole peer: it approaches, lines up, kicks once and reports.
//
//   apt install g++ cppzmq-dev libmsgpack-cxx-dev
//   g++ -std=c++17 -DMSGPACK_NO_BOOST examples/peer.cpp -lzmq -o peer
//   tilekick serve &
//   ./peer tcp://127.0.0.1:7455

#include <array>
#include <chrono>
#include <complex>
#include <iostream>
#include <msgpack.hpp>
#include <optional>
#include <thread>
#include <vector>
#include <zmq.hpp>

using Point = std::array<double, 2>;
using Triple = std::array<double, 3>;

struct Preview {
  Triple stance{};
  MSGPACK_DEFINE_MAP(stance);
};

// The keys that this peer reads, from any message. Others are ignored.
struct Answer {
  std::string type, action, kick, reason;
  int64_t id = 0, boot = 0, seq = 0;
  double now = 0, expires = 0, range = 0;
  Triple stance{};
  std::optional<std::string> foot;
  std::optional<Preview> preview;
  MSGPACK_DEFINE_MAP(type, action, kick, reason, id, boot, seq, now, expires, range, stance, foot,
                     preview);
};

// Takes keys and values in turn. It never blocks: a lost message costs nothing.
template <typename... Items>
void sendMessage(zmq::socket_t& socket, const char* type, const Items&... items) {
  msgpack::sbuffer buffer;
  msgpack::packer<msgpack::sbuffer> packer(buffer);
  packer.pack_map(2 + sizeof...(items) / 2).pack("v").pack(1).pack("type").pack(type);
  (packer.pack(items), ...);
  (void)socket.send(zmq::buffer(buffer.data(), buffer.size()), zmq::send_flags::dontwait);
}

double getSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

int main(int count, char** arguments) {
  zmq::context_t context;
  zmq::socket_t socket(context, zmq::socket_type::dealer);
  socket.set(zmq::sockopt::immediate, true);  // Queue nothing for a controller that is not there.
  socket.set(zmq::sockopt::linger, 200);
  socket.connect(count > 1 ? arguments[1] : "tcp://127.0.0.1:7455");

  std::complex<double> position(1.0, 0.5);  // Your Localization goes here.
  double heading = 0, clockOffset = INFINITY, helloTime = -INFINITY;
  const Point ball{2.5, 0.3};
  const std::vector<Point> teammates, opponents{{4.3, 0.2}};
  int64_t boot = 0;
  Answer decision;

  for (double now = getSeconds(), deadline = now + 60; now < deadline; now = getSeconds()) {
    if (now - helloTime > (boot ? 1 : 0.1)) {
      helloTime = now;
      sendMessage(socket, "hello", "role", "actuation", "seq", int64_t(now * 1e6));
      sendMessage(socket, "game", "playing", true);
    }
    sendMessage(socket, "localization", "t", now, "pose",
                Triple{position.real(), position.imag(), heading}, "ball", ball,
                "teammates", teammates, "opponents", opponents);
    std::this_thread::sleep_for(std::chrono::milliseconds(33));

    // Empty the queue; only the last decision counts.
    for (zmq::message_t frame; socket.recv(frame, zmq::recv_flags::dontwait);) {
      const auto answer = msgpack::unpack(frame.data<char>(), frame.size())->as<Answer>();
      if (answer.type == "welcome") {
        if (answer.boot != boot) decision = {};
        boot = answer.boot;
        clockOffset = answer.now - answer.seq / 1e6;
      } else if (answer.type == "decision") {
        decision = answer;
      } else if (answer.type == "error") {
        std::cerr << "rejected: " << answer.reason << "\n";
      }
    }
    // Far from the ball there is a preview: walk toward it, but never kick on it.
    const bool mayKick = decision.action == "kick" && getSeconds() + clockOffset < decision.expires;
    if (!decision.preview && !mayKick) continue;

    const auto [x, y, turn] = decision.preview ? decision.preview->stance : decision.stance;
    if (decision.preview || std::hypot(x, y) > 0.02 || std::abs(turn) > 0.03) {  // Your walk goes here.
      position += 0.3 * std::complex(x, y) * std::polar(1.0, heading);
      heading += 0.3 * turn;
      decision = {};  // That stance was from where the robot stood before.
      continue;
    }
    // Your kick goes here, once per id. `range` and `foot` matter if the kick is adjustable.
    std::cout << "kicked " << decision.kick << " " << decision.id << " " << decision.range << " "
              << decision.foot.value_or("any") << "\n";
    sendMessage(socket, "result", "id", decision.id, "outcome", "kicked");
    return 0;
  }
  std::cerr << "no kick within a minute; is tilekick serve running?\n";
  return 1;
}
