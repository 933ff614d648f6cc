#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// A call of each RPC that takes as much memory as that RPC can. A test fails if one is missing.
namespace rulecov {

using Messages = std::vector<std::string>;

struct RpcLoads {
  // A random graph `e`, with examples of `f`. Each batch has `rules` rules.
  RpcLoads(uint32_t nodes, uint32_t edges, int rules);

  // Uploads the graph, which the calls need.
  Messages graph;
  // Opens an Ask stream, which keeps the graph from being evicted.
  std::string hold_graph;
  std::map<std::string, Messages> by_method;
};

}  // namespace rulecov
