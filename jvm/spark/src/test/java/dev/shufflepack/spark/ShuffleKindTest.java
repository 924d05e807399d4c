package dev.shufflepack.spark;

import static dev.shufflepack.spark.LocalSpark.rapidsConf;
import static dev.shufflepack.spark.SingleSetting.CODEC;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Optional;
import org.apache.spark.SparkConf;
import org.apache.spark.shuffle.BaseShuffleHandle;
import org.apache.spark.shuffle.sort.BypassMergeSortShuffleHandle;
import org.apache.spark.shuffle.sort.SerializedShuffleHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Only the shuffles that we compressed are weighed. */
class ShuffleKindTest {
  private static final String SORT_HANDLE = BaseShuffleHandle.class.getName();

  private final SparkConf codec = CODEC.addTo(LocalSpark.conf());

  @ParameterizedTest
  @ValueSource(
      classes = {
        BaseShuffleHandle.class,
        BypassMergeSortShuffleHandle.class,
        SerializedShuffleHandle.class
      })
  void eachOfSparksWritersShufflesRowsThroughTheCodec(Class<?> handle) {
    assertThat(ofSpark(handle.getName(), codec)).contains(ShuffleKind.ROWS);
  }

  @Test
  void anotherCodecOrNoneOrAnotherManagerIsLeftAlone() {
    assertThat(ofSpark(SORT_HANDLE, rapidsConf().set(Settings.SPARK_CODEC, "zstd"))).isEmpty();
    assertThat(ofSpark(SORT_HANDLE, codec.clone().set("spark.shuffle.compress", "false")))
        .isEmpty();
    assertThat(ofSpark("other.RemoteShuffleHandle", codec)).isEmpty();
    assertThat(ShuffleKind.of("ColumnarShuffleExchangeExec", "", codec)).isEmpty();
  }

  @Test
  void rapidsShufflesKudoRecordsThroughItsOwnManagerOrSparks() {
    assertThat(ofRapids(CODEC.addTo(rapidsConf()))).contains(ShuffleKind.KUDO_RECORDS);
    assertThat(ofRapids(codec)).contains(ShuffleKind.KUDO_RECORDS);
    assertThat(ofRapids(codec.set(Settings.SHUFFLE_MANAGER, "other.Manager"))).isEmpty();
  }

  @Test
  void aGpuShuffleIsOursOnlyWithThePluginInThePlaceOfLz4() {
    SparkConf ucx = CODEC.addTo(rapidsConf()).set(Settings.RAPIDS_MODE, "UCX");
    assertThat(ofRapids(ucx.set(Settings.RAPIDS_CODEC, "zstd"))).isEmpty();
    assertThat(ofRapids(ucx.set(Settings.RAPIDS_CODEC, "lz4"))).contains(ShuffleKind.GPU_TABLES);
    assertThat(ofSpark(SORT_HANDLE, ucx)).contains(ShuffleKind.ROWS);
    assertThat(ofRapids(ucx.set("spark.plugins", "com.nvidia.spark.SQLPlugin"))).isEmpty();
  }

  @Test
  void envelopesAreSampledOnlyWhereTheDriverCanReadThem() {
    SparkConf conf = CODEC.addTo(LocalSpark.envelopesConf());
    assertThat(ofRapids(conf)).contains(ShuffleKind.ENVELOPES);
    assertThat(ofSpark(SORT_HANDLE, conf)).contains(ShuffleKind.ROWS);
    assertThat(ofRapids(conf.clone().set(Settings.SPARK_CODEC, "lz4")))
        .contains(ShuffleKind.ENVELOPES_OUT_OF_REACH);
    assertThat(ofRapids(conf.clone().set(Settings.SHUFFLE_MANAGER, "other.Manager")))
        .contains(ShuffleKind.ENVELOPES_OUT_OF_REACH);
    assertThat(ofRapids(conf.set("spark.plugins", Settings.RAPIDS_PLUGIN)))
        .contains(ShuffleKind.KUDO_RECORDS);
  }

  private static Optional<ShuffleKind> ofSpark(String handle, SparkConf conf) {
    return ShuffleKind.of("ShuffleExchangeExec", handle, conf);
  }

  private static Optional<ShuffleKind> ofRapids(SparkConf conf) {
    return ShuffleKind.of("GpuShuffleExchangeExec", "", conf);
  }
}
