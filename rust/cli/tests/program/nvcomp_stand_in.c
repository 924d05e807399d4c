// nvCOMP's batched API as its headers declare it, with copies in the place of kernels. It refuses options other than
// the headers' defaults and arguments out of place, so it checks the benchmark's declarations on any CUDA driver.
// Decompression leaves out the last LOST_BYTES of each chunk.

#include <dlfcn.h>
#include <string.h>

typedef struct CUstream_st* cudaStream_t;
#include <nvcomp.h>

enum { kChunkBytes = 65536, kCompressTempBytes = 1000, kDecompressTempBytes = 2000, kPerThreadStream = 2 };

static void copy(const char* function, const void* to, const void* from, size_t bytes) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  int (*wait)(void) = dlsym(driver, "cuCtxSynchronize");
  int (*run)(const void*, const void*, size_t) = dlsym(driver, function);
  wait();
  run(to, from, bytes);
  wait();
}

static size_t load(const void* device_word) {
  size_t word;
  copy("cuMemcpyDtoH_v2", &word, device_word, sizeof word);
  return word;
}

static void finish_chunk(size_t* length_dev, size_t length, nvcompStatus_t* status_dev) {
  const nvcompStatus_t success = nvcompSuccess;
  copy("cuMemcpyHtoD_v2", length_dev, &length, sizeof length);
  copy("cuMemcpyHtoD_v2", status_dev, &success, sizeof success);
}

#define REQUIRE(condition) \
  if (!(condition)) return nvcompErrorInvalidValue
#define SAME(options, expected) (memcmp(&options, &expected, sizeof options) == 0)

#define ALGORITHM(X, decompress_options)                                                                              \
  nvcompStatus_t nvcompBatched##X##CompressGetMaxOutputChunkSize(                                                     \
      size_t max_chunk, nvcompBatched##X##CompressOpts_t options, size_t* max_output) {                               \
    REQUIRE(SAME(options, nvcompBatched##X##CompressDefaultOpts));                                                    \
    *max_output = max_chunk + 1;                                                                                      \
    return nvcompSuccess;                                                                                             \
  }                                                                                                                   \
  nvcompStatus_t nvcompBatched##X##CompressGetTempSize(size_t count, size_t max_chunk,                                \
                                                       nvcompBatched##X##CompressOpts_t options, size_t* temp_bytes,  \
                                                       size_t max_total, cudaStream_t stream) {                       \
    REQUIRE(max_chunk == kChunkBytes && max_total == count * max_chunk && (size_t)stream == kPerThreadStream);        \
    REQUIRE(SAME(options, nvcompBatched##X##CompressDefaultOpts));                                                    \
    *temp_bytes = kCompressTempBytes;                                                                                 \
    return nvcompSuccess;                                                                                             \
  }                                                                                                                   \
  nvcompStatus_t nvcompBatched##X##DecompressGetTempSize(size_t count, size_t max_chunk,                              \
                                                         nvcompBatched##X##DecompressOpts_t options,                  \
                                                         size_t* temp_bytes, size_t max_total, cudaStream_t stream) { \
    REQUIRE(max_chunk == kChunkBytes && max_total == count * max_chunk && (size_t)stream == kPerThreadStream);        \
    REQUIRE(SAME(options, decompress_options));                                                                       \
    *temp_bytes = kDecompressTempBytes;                                                                               \
    return nvcompSuccess;                                                                                             \
  }                                                                                                                   \
  nvcompStatus_t nvcompBatched##X##CompressAsync(const void* const* inputs, const size_t* lengths, size_t max_chunk,  \
                                                 size_t count, void* temp, size_t temp_bytes, void* const* outputs,   \
                                                 size_t* written, nvcompBatched##X##CompressOpts_t options,           \
                                                 nvcompStatus_t* statuses, cudaStream_t stream) {                     \
    REQUIRE(max_chunk == kChunkBytes && temp && temp_bytes == kCompressTempBytes);                                    \
    REQUIRE(SAME(options, nvcompBatched##X##CompressDefaultOpts) && (size_t)stream == kPerThreadStream);              \
    for (size_t i = 0; i < count; i++) {                                                                              \
      copy("cuMemcpyDtoD_v2", (void*)load(outputs + i), (void*)load(inputs + i), load(lengths + i));                  \
      finish_chunk(written + i, load(lengths + i) + 1, statuses + i);                                                 \
    }                                                                                                                 \
    return nvcompSuccess;                                                                                             \
  }                                                                                                                   \
  nvcompStatus_t nvcompBatched##X##DecompressAsync(                                                                   \
      const void* const* inputs, const size_t* lengths, const size_t* capacities, size_t* written, size_t count,      \
      void* const temp, size_t temp_bytes, void* const* outputs, nvcompBatched##X##DecompressOpts_t options,          \
      nvcompStatus_t* statuses, cudaStream_t stream) {                                                                \
    REQUIRE(temp && temp_bytes == kDecompressTempBytes);                                                              \
    REQUIRE(SAME(options, decompress_options) && (size_t)stream == kPerThreadStream);                                 \
    for (size_t i = 0; i < count; i++) {                                                                              \
      size_t length = load(lengths + i) - 1;                                                                          \
      REQUIRE(length == load(capacities + i));                                                                        \
      copy("cuMemcpyDtoD_v2", (void*)load(outputs + i), (void*)load(inputs + i), length - LOST_BYTES);                \
      finish_chunk(written + i, length, statuses + i);                                                                \
    }                                                                                                                 \
    return nvcompSuccess;                                                                                             \
  }

// The benchmark tells Cascaded's decoder how the data was written.
static const nvcompBatchedCascadedDecompressOpts_t kInformedCascadedOptions = {
    .common_opts = {NVCOMP_TYPE_UINT, NVCOMP_CASCADED_MODE_ASYMMETRIC,
                    NVCOMP_CASCADED_TERMINAL_CODEC_CASCADED_BITPACK}};

ALGORITHM(LZ4, nvcompBatchedLZ4DecompressDefaultOpts)
ALGORITHM(Cascaded, kInformedCascadedOptions)
ALGORITHM(Zstd, nvcompBatchedZstdDecompressDefaultOpts)
ALGORITHM(ANS, nvcompBatchedANSDecompressDefaultOpts)
ALGORITHM(Bitcomp, nvcompBatchedBitcompDecompressDefaultOpts)

nvcompStatus_t nvcompGetProperties(nvcompProperties_t* properties) {
  properties->version = NVCOMP_VER;
  return nvcompSuccess;
}

const char* nvcompGetStatusString(nvcompStatus_t status) { return "the stand-in refuses these arguments"; }
