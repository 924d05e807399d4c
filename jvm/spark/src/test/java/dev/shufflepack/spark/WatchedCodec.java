package dev.shufflepack.spark;

import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.spark.SparkConf;

/** Our codec, noting which part of Spark opens each stream. */
public final class WatchedCodec extends ShufflePackCodec {
  private static final Queue<String> WRITER_STACKS = new ConcurrentLinkedQueue<>();
  private static final Queue<String> READER_STACKS = new ConcurrentLinkedQueue<>();

  public WatchedCodec(SparkConf conf) {
    super(conf);
  }

  static void forget() {
    WRITER_STACKS.clear();
    READER_STACKS.clear();
  }

  static long writersOpenedIn(String caller) {
    return WRITER_STACKS.stream().filter(stack -> stack.contains(caller)).count();
  }

  static long readersOpenedIn(String caller) {
    return READER_STACKS.stream().filter(stack -> stack.contains(caller)).count();
  }

  @Override
  public OutputStream compressedOutputStream(OutputStream sink) {
    WRITER_STACKS.add(Arrays.toString(new Throwable().getStackTrace()));
    return super.compressedOutputStream(sink);
  }

  @Override
  public InputStream compressedInputStream(InputStream source) {
    READER_STACKS.add(Arrays.toString(new Throwable().getStackTrace()));
    return super.compressedInputStream(source);
  }
}
