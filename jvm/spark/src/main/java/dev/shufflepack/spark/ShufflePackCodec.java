package dev.shufflepack.spark;

import dev.shufflepack.jni.NativeLibrary;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.TaskContext;
import org.apache.spark.io.LZFCompressionCodec;

/**
 * shufflepack on the CPU, for {@code spark.io.compression.codec}. It needs neither RAPIDS nor a
 * GPU.
 *
 * <p>Nothing of LZF is used. Spark merges spills without recompressing them, and fetches adjacent
 * blocks as one, only if the codec is an instance of one of its own four whose streams can be
 * concatenated. Ours can, and extending one of those is the only way to say so.
 */
public class ShufflePackCodec extends LZFCompressionCodec {
  public ShufflePackCodec(SparkConf conf) {
    super(conf);
    NativeLibrary.load(conf.get(NativeLibrary.FOLDER_SETTING, ""));
  }

  @Override
  public OutputStream compressedOutputStream(OutputStream sink) {
    return new FrameOutputStream(sink);
  }

  @Override
  public InputStream compressedInputStream(InputStream source) {
    // A task opens only blocks that were written, and each of those has a frame. Spark hands it one
    // that lies past the end of a cut file as no bytes, and to take that for empty would lose rows.
    return new FrameInputStream(source, TaskContext.get() == null);
  }
}
