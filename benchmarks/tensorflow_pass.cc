// Prints the CPU seconds that one of TensorFlow's own passes takes on a binary GraphDef.
//
//   tensorflow_pass GRAPH.pb functionalize|partition
//
// pass_times.py builds it against the installed wheel. Parsing and importing are not timed.
#include <cstdio>
#include <ctime>

#include "tensorflow/compiler/tf2xla/functionalize_control_flow.h"
#include "tensorflow/core/common_runtime/graph_constructor.h"
#include "tensorflow/core/graph/graph_partition.h"
#include "tensorflow/core/platform/env.h"
#include "tensorflow/core/util/device_name_utils.h"

namespace tf = tensorflow;

// No placer runs: a node goes where its `device` says, or else to CPU:0.
void AssignDevices(tf::Graph& graph) {
  for (tf::Node* node : graph.op_nodes()) {
    std::string device;
    TF_CHECK_OK(tf::DeviceNameUtils::CanonicalizeDeviceName(
        node->requested_device().empty() ? "/device:CPU:0" : node->requested_device(),
        "/job:localhost/replica:0/task:0/device:CPU:0", &device));
    node->set_assigned_device_name(device);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  tf::GraphDef def;
  TF_CHECK_OK(tf::ReadBinaryProto(tf::Env::Default(), argv[1], &def));
  tf::FunctionLibraryDefinition library(tf::OpRegistry::Global(), def.library());
  tf::Graph graph(tf::OpRegistry::Global());
  TF_CHECK_OK(tf::ConvertGraphDefToGraph({}, std::move(def), &graph));

  const bool partitions = std::string(argv[2]) == "partition";
  if (partitions) AssignDevices(graph);
  int names = 0;
  tf::PartitionOptions options;
  options.node_to_loc = [](const tf::Node* node) { return node->assigned_device_name(); };
  options.new_name = [&](const std::string& stem) { return stem + "/_" + std::to_string(names++); };
  options.get_incarnation = [](const std::string&) { return uint64_t{1}; };
  options.flib_def = &graph.flib_def();
  std::unordered_map<std::string, tf::GraphDef> parts;

  const std::clock_t start = std::clock();
  TF_CHECK_OK(partitions ? tf::Partition(options, &graph, &parts) : tf::FunctionalizeControlFlow(&graph, &library));
  std::printf("%f\n", double(std::clock() - start) / CLOCKS_PER_SEC);
}
