// The ends of detectors: boxes from their anchors and then non-maximum suppression, or plain thresholds.
#include <cmath>

#include "frontend/ops/indexing.h"
#include "frontend/ops/selection.h"
#include "frontend/ops/suppression.h"
#include "frontend/ops/tables.h"
#include "frontend/tflite/custom_options.h"
#include "frontend/tflite/operator_table.h"

namespace ingot::frontend::tflite {
namespace {

using enum ScalarOp;
constexpr Interval kCounts = {1, 1 << 20};

/// Each row is a box's low corner, then its high one.
Array decode_boxes(const Call& call, const CustomOptions& options) {
  require_rank(call[0], 3, "the tensor of boxes");
  require(call[0].size(0) == 1 && at_most(4, call[0].size(2)), "it takes one image, with at least four numbers a box");
  require_shape(call[2], {call[0].size(1), 4}, "the tensor of anchors");
  const Array codes = call.real(0).pick(0, 0), anchors = call.real(2), sizes = anchors.slice(1, 2, 2);
  const auto scaled = [&](int first, const char* down, const char* across) {
    return codes.slice(1, first, 2) / table_like(codes, {2}, {options.number(down), options.number(across)});
  };
  const Array centres = scaled(0, "y_scale", "x_scale") * sizes + anchors.slice(1, 0, 2);
  const Array halves = scaled(2, "h_scale", "w_scale").map(Exp) * sizes * 0.5;
  return concat({centres - halves, centres + halves}, 1);
}

/// Exactly `length` rows, the missing ones being zero.
Array in_rows(const Array& x, const IndexExpr& length) {
  const Shape shape = replaced(x.shape(), 0, length);
  Access access{axes_of(shape)};
  access.keep_within(access.index[0], x.size(0));
  return x.view(shape, access);
}

struct Detections {
  Array boxes, classes;  ///< Their positions.
  IndexExpr count;
};

class Detector {
 public:
  explicit Detector(const Call& call)
      : call_(call),
        options_(call.op),
        boxes_(decode_boxes(call, options_)),
        scores_(class_scores()),
        most_(options_.integer("max_detections", kCounts)) {}

  Arrays run() const {
    const int64_t labels = options_.integer("max_classes_per_detection", kCounts);
    const Detections found =
        options_.number("use_regular_nms", 0) != 0 ? class_by_class() : all_classes_at_once(labels);
    const Shape shape = found.boxes.shape();
    const Array scores =
        scores_.gather({found.boxes, found.classes}, shape, scores_.shape(), {subscripts_of(scores_.shape())});
    const auto output = [&](const Array& x) { return in_rows(x.cast(DType::F32), most_ * labels).unsqueeze(0); };
    return {output(take(boxes_, found.boxes, 0)), output(found.classes), output(scores),
            number_like(scores, found.count).reshape({1})};
  }

 private:
  /// [boxes, classes], without the background's.
  Array class_scores() const {
    const int64_t classes = options_.integer("num_classes", kCounts);
    require_rank(call_[1], 3, "the tensor of scores");
    const IndexExpr background = call_[1].size(2) - classes;
    require(background == 0 || background == 1, "the scores are ", *call_[1].value(), ", but there are ", classes,
            " classes");
    return call_.real(1).reshape({boxes_.size(0), classes + background}).slice(1, background, classes);
  }

  /// Rows of image, class and box. A score that equals the threshold passes.
  Array suppress(const Array& by_class, int64_t most) const {
    const auto threshold = static_cast<float>(options_.number("nms_score_threshold"));
    const Suppression limits{
        call_.array(Tensor::scalar(DType::I64, static_cast<double>(most))),
        boxes_.like(options_.number("nms_iou_threshold")),
        boxes_.like(threshold == 0 ? -std::numeric_limits<float>::min() : std::nextafter(threshold, -HUGE_VALF))};
    const Array boxes = boxes_.unsqueeze(0);
    return suppress_overlaps(call_.importer.integers, boxes.slice(2, 0, 2), boxes.slice(2, 2, 2), by_class.unsqueeze(0),
                             limits);
  }

  /// A box counts with its best score, and is listed once for each of its best classes.
  Detections all_classes_at_once(int64_t labels) const {
    const Array chosen = suppress(scores_.reduce(Max, {1}).transpose({1, 0}), most_).pick(1, 2);
    const Array classes = sorted_positions(Max, take(scores_, chosen, 0), 1, min(labels, scores_.size(1)));
    const Shape flat = {element_count(classes.shape())};
    return {chosen.unsqueeze(1).broadcast(classes.shape()).reshape(flat), classes.reshape(flat), chosen.size(0)};
  }

  Detections class_by_class() const {
    const Array chosen = suppress(scores_.transpose({1, 0}), options_.integer("detections_per_class", kCounts, 100));
    const Array boxes = chosen.pick(1, 2), classes = chosen.pick(1, 1);
    const Array scores =
        scores_.gather({boxes, classes}, boxes.shape(), scores_.shape(), {subscripts_of(scores_.shape())});
    const Array best = sorted_positions(Max, scores, 0, min(most_, scores.size(0)));
    return {take(boxes, best, 0), take(classes, best, 0), best.size(0)};
  }

  const Call& call_;
  const CustomOptions options_;
  const Array boxes_, scores_;
  const int64_t most_;
};

/// Whether each of some classes has reached its threshold, and their scores.
Results classify(const Call& call) {
  require_rank(call[0], 1, "the tensor of scores");
  const Array scores = take(call[0], call[1], 0);
  return Arrays{less_equal(call[2], scores), scores};
}

}  // namespace

Operators detection_operators() {
  return {{"BasicClassifier", classify},
          {"TFLite_Detection_PostProcess", [](const Call& call) { return Detector(call).run(); }}};
}

}  // namespace ingot::frontend::tflite
