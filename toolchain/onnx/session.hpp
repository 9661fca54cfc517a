// One ONNX Runtime session, with its errors turned into ours.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace Ort {
struct Session;
struct Value;
}  // namespace Ort

namespace imf {

/// Tensors are never changed once made, so decoding states share them freely.
using Tensor = std::shared_ptr<const Ort::Value>;
using Shape = std::vector<std::int64_t>;

Shape shape_of(const Tensor& tensor);
std::span<const float> floats_of(const Tensor& tensor);

/// A new tensor of float or std::int64_t, and its elements for the caller to fill.
template <typename T>
std::pair<Tensor, T*> new_tensor(const Shape& shape);

/// Weights that a graph takes as inputs, by their names.
using LentWeights = std::map<std::string, Tensor>;

/// Makes an input tensor on the caller's memory, which `owner` keeps alive. `type` is an ONNX
/// element type.
Tensor borrowed_tensor(std::string_view bytes, int type, const Shape& shape,
                       std::shared_ptr<const void> owner);

/// `run` is safe on any number of threads.
class Session {
 public:
  struct Port {
    std::string name;
    Shape shape;  ///< -1 for a dynamic axis.
  };

  /// What becomes of a run's working memory. Keeping it saves the next run its page faults.
  enum class Scratch : std::uint8_t { keep, give_back };
  /// Attention over long rows takes hundreds of megabytes, which no other graph could reuse, so
  /// that memory is given back.
  static Scratch scratch_for(std::size_t longest_row) {
    return longest_row > 2000 ? Scratch::give_back : Scratch::keep;
  }

  /// `name` is for errors. The `lent` weights are fed on every run, and are not among `inputs()`.
  Session(std::string name, const std::string& graph, int threads, LentWeights lent = {});

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t graph_bytes() const { return graph_bytes_; }
  [[nodiscard]] const std::vector<Port>& inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Port>& outputs() const { return outputs_; }
  /// An entry of the graph's ONNX metadata; empty if absent.
  [[nodiscard]] std::string property(const char* key) const;

  /// `inputs` are in the order of `inputs()`, and the results in that of `outputs()`.
  [[nodiscard]] std::vector<Tensor> run(const std::vector<Tensor>& inputs,
                                        Scratch scratch = Scratch::keep) const;

 private:
  /// Releases the session only in the process that made it. A forked child has the session but not
  /// its threads, and would wait for them forever.
  struct Releaser {
    long owner;
    void operator()(Ort::Session* session) const;
  };

  std::string name_;
  std::size_t graph_bytes_;
  std::unique_ptr<Ort::Session, Releaser> session_;
  std::vector<Port> inputs_, outputs_;
  LentWeights lent_;
};

}  // namespace imf
