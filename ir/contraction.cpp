#include "ir/contraction.h"

#include <algorithm>
#include <array>

#include "ir/grid.h"
#include "ir/suggest.h"

namespace ingot {
namespace {

constexpr std::array kPrecisions = {"f32", "tf32", "f16", "bf16", "int24", "int8"};

static_assert(rt::TileShape::kWarps * kWarpThreads == kBlockThreads);

const TiledPlan* tiles_of(const Contraction& contraction) {
  const auto* attention = std::get_if<AttentionPlan>(&contraction.plan);
  return attention ? attention : std::get_if<TiledPlan>(&contraction.plan);
}

std::string print_slices(int slices) { return slices > 1 ? cat(" in ", slices, " slices") : ""; }

std::string print_tile(const TiledProduct& product) {
  const rt::TileShape& shape = product.shape;
  return cat(shape.rows, "x", shape.columns, "x", shape.depth, print_slices(shape.slices()),
             product.precision == Precision::F32 ? "" : cat(" as ", name_of(product.precision)));
}

}  // namespace

Shape TiledPlan::blocks() const {
  return {point_count(batches), ceil_div(point_count(product.left.lines), product.shape.rows),
          ceil_div(point_count(product.right.lines), product.shape.columns)};
}

Shape DirectPlan::items() const {
  Shape counts;
  for (const Axis& axis : axes)
    counts.push_back(ceil_div(axis.extent, axis.name == row_axis ? rows : &axis == &axes.back() ? width : 1));
  return counts;
}

IndexExpr Contraction::blocks() const {
  if (const TiledPlan* tiles = tiles_of(*this)) return element_count(tiles->blocks());
  const auto& direct = std::get<DirectPlan>(plan);
  return ceil_div(element_count(direct.items()), kBlockThreads / direct.slices);
}

int64_t Contraction::shared_bytes() const {
  if (const auto* attention = std::get_if<AttentionPlan>(&plan))
    return std::max(attention->match.shape.bytes(), attention->product.shape.bytes()) +
           attention->match.shape.weight_bytes();
  if (const TiledPlan* tiles = tiles_of(*this)) return tiles->product.shape.bytes();
  const auto& direct = std::get<DirectPlan>(plan);
  const bool in_one_warp = direct.slices <= (direct.adjacent ? kWarpThreads : 1);
  const int warp_items = std::min(direct.adjacent ? 1 : kWarpThreads, kBlockThreads / direct.slices);
  return in_one_warp ? 0
                     : int64_t{rt::TileShape::kWarps} * warp_items * direct.rows * direct.width * size_of(DType::F32);
}

const char* name_of(Precision precision) { return kPrecisions[static_cast<size_t>(precision)]; }

Precision precision_named(llvm::StringRef name) {
  const auto* found = std::ranges::find(kPrecisions, name, [](const char* known) { return llvm::StringRef(known); });
  require(found != kPrecisions.end(), "unknown precision '", name, "'; the precisions are ", join(kPrecisions),
          did_you_mean(name, kPrecisions));
  return static_cast<Precision>(found - kPrecisions.begin());
}

DType stored_as(Precision precision) {
  return precision == Precision::F16 ? DType::F16 : precision == Precision::Bf16 ? DType::BF16 : DType::F32;
}

std::string print_plan(const Contraction& contraction) {
  if (const auto* attention = std::get_if<AttentionPlan>(&contraction.plan))
    return cat("attention ", print_tile(attention->match), " then ", print_tile(attention->product));
  if (const TiledPlan* tiles = tiles_of(contraction)) return "tiles " + print_tile(tiles->product);
  const auto& direct = std::get<DirectPlan>(contraction.plan);
  return cat("direct ", direct.rows, "x", direct.width, "x", direct.depth_width, print_slices(direct.slices),
             direct.adjacent ? " side by side" : "");
}

}  // namespace ingot
