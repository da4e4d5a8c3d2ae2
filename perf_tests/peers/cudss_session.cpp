#include "peers/cudss_session.hpp"

#include <library_types.h>

#include "peers/check_cuda.hpp"
#include "peers/library.hpp"

namespace trellis::bench {
namespace {

// The values of its enumerations.
namespace cudss {
constexpr int pivot_type = 8;
constexpr int no_pivots = 2;
constexpr int analysis = 0x3, factorization = 0x4, solution = 0x3f0;
constexpr int general = 0, full_view = 0, base_zero = 0, column_major = 0;
}  // namespace cudss

// The arguments' types must be those of the function's parameters.
template <class... Arguments>
void call_cudss(const char* name, Arguments... arguments) {
  check_cuda(cudss_library().function<int(Arguments...)>(name)(arguments...), name);
}

template <class... Arguments>
std::shared_ptr<void> cudss_object(const char* create, const char* destroy, Arguments... arguments) {
  void* object = nullptr;
  call_cudss(create, &object, arguments...);
  return {object, cudss_library().function<int(void*)>(destroy)};
}

std::shared_ptr<void> cudss_data(void* handle) {
  void* data = nullptr;
  call_cudss("cudssDataCreate", handle, &data);
  return {data, [handle, destroy = cudss_library().function<int(void*, void*)>("cudssDataDestroy")](void* object) {
            destroy(handle, object);
          }};
}

cudaDataType_t value_type(Scalar scalar) {
  return scalar == Scalar::real32 ? CUDA_R_32F : scalar == Scalar::real64 ? CUDA_R_64F : CUDA_C_64F;
}

std::shared_ptr<void> cudss_matrix(const SparseSystem& system) {
  return cudss_object("cudssMatrixCreateCsr", "cudssMatrixDestroy", system.order, system.order, system.entries,
                      system.first_entry, static_cast<int*>(nullptr), system.columns, system.values, CUDA_R_32I,
                      value_type(system.scalar), cudss::general, cudss::full_view, cudss::base_zero);
}

std::shared_ptr<void> cudss_vector(const SparseSystem& system, void* values) {
  return cudss_object("cudssMatrixCreateDn", "cudssMatrixDestroy", system.order, std::int64_t{1}, system.order, values,
                      value_type(system.scalar), cudss::column_major);
}

}  // namespace

CudssSession::CudssSession(const SparseSystem& system, bool pivoting, cudaStream_t stream)
    : handle_(cudss_object("cudssCreate", "cudssDestroy")),
      config_(cudss_object("cudssConfigCreate", "cudssConfigDestroy")),
      data_(cudss_data(handle_.get())),
      A_(cudss_matrix(system)),
      b_(cudss_vector(system, system.b)),
      x_(cudss_vector(system, system.x)) {
  call_cudss("cudssSetStream", handle_.get(), stream);
  if (!pivoting) set(cudss::pivot_type, cudss::no_pivots);
  execute(cudss::analysis);
}

void CudssSession::factor() const { execute(cudss::factorization); }

void CudssSession::solve() const { execute(cudss::solution); }

void CudssSession::set(int parameter, int value) const {
  call_cudss("cudssConfigSet", config_.get(), parameter, &value, sizeof value);
}

void CudssSession::execute(int phases) const {
  call_cudss("cudssExecute", handle_.get(), phases, config_.get(), data_.get(), A_.get(), x_.get(), b_.get());
}

}  // namespace trellis::bench
