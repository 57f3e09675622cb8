#include "frontend/nnabla/hdf5.h"

#include <hdf5.h>

#include "frontend/apart.h"
#include "frontend/nnabla/model_def.h"
#include "ir/limits.h"
#include "nnabla.pb.h"

namespace ingot::frontend::nnabla {
namespace {

constexpr const char* kDamaged = "this is not an HDF5 file, or it is damaged or truncated";

template <class Result>
Result checked(Result result) {
  require(result >= 0, kDamaged);
  return result;
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

/// Other links than hard ones may lead to other files.
herr_t add_path(hid_t /*group*/, const char* path, const H5L_info_t* link, void* paths) {
  if (link->type == H5L_TYPE_HARD) static_cast<Texts*>(paths)->emplace_back(path);
  return 0;
}

Ints shape_of(const Handle& data_set) {
  const Handle space(H5Dget_space(*data_set));
  std::vector<hsize_t> sizes(checked(H5Sget_simple_extent_ndims(*space)));
  checked(H5Sget_simple_extent_dims(*space, sizes.data(), nullptr));
  Ints shape;
  for (const hsize_t size : sizes) shape.push_back(checked(static_cast<int64_t>(size)));
  return shape;
}

Tensor read_data_set(const Handle& data_set, const std::string& path, int64_t room) {
  const Handle settings(H5Dget_create_plist(*data_set));
  require(H5Pget_external_count(*settings) == 0 && H5Pget_layout(*settings) != H5D_VIRTUAL, "parameter '", path,
          "' is kept in another file, which Ingot does not open");
  const Ints shape = shape_of(data_set);
  require(max_elements(to_shape(shape)) <= room / size_of(DType::F32), "with '", path,
          "', the parameters take more than the limit of 2 GiB");
  // The library allocates whatever size a damaged element type claims.
  const Handle type(H5Dget_type(*data_set));
  require(H5Tget_size(*type) <= sizeof(long double), "parameter '", path, "' is damaged, or holds no numbers");
  Tensor tensor(DType::F32, shape);
  require(tensor.size() == 0 ||
              H5Dread(*data_set, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, tensor.mutable_data()) >= 0,
          "parameter '", path, "' is damaged, holds no numbers, or is compressed with neither gzip nor szip");
  return tensor;
}

std::string convert(llvm::StringRef bytes) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Or it prints a trace of its own.
  H5PLset_loading_state(0);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_core(*access, 1 << 16, /*backing_store=*/false));
  checked(H5Pset_file_image(*access, const_cast<char*>(bytes.data()), bytes.size()));
  // The library insists on a name that no file has.
  const Handle file(H5Fopen("/dev/null/parameters", H5F_ACC_RDONLY, *access));
  Texts paths;
  checked(H5Lvisit(*file, H5_INDEX_NAME, H5_ITER_NATIVE, add_path, &paths));

  nnp::File message;
  int64_t room = kMaxMessageBytes;
  for (const std::string& path : paths) {
    const Handle object(H5Oopen(*file, path.c_str(), H5P_DEFAULT));
    if (H5Iget_type(*object) != H5I_DATASET) continue;
    const Tensor tensor = read_data_set(object, path, room);
    room -= std::ssize(tensor.bytes());
    nnp::Parameter& parameter = *message.add_parameter();
    parameter.set_variable_name(path);
    parameter.mutable_shape()->mutable_dim()->Add(tensor.shape().begin(), tensor.shape().end());
    parameter.mutable_data()->Add(tensor.elements<float>().begin(), tensor.elements<float>().end());
  }
  require(message.ByteSizeLong() < kMaxMessageBytes, "the parameters take more than the limit of 2 GiB");
  return message.SerializeAsString();
}

}  // namespace

// The library crashes or spins on some damaged files.
std::string message_from_hdf5(llvm::StringRef bytes) {
  const std::optional<std::string> message = run_apart([&] { return convert(bytes); }, kMaxHdf5Seconds);
  if (!message) fail(kDamaged);
  return *message;
}

}  // namespace ingot::frontend::nnabla
