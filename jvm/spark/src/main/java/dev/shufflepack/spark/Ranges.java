package dev.shufflepack.spark;

/** Java 9's {@code Objects.checkFromIndexSize}, for Java 8. */
final class Ranges {
  private Ranges() {}

  static void check(byte[] bytes, int offset, int length) {
    if (offset < 0 || length < 0 || length > bytes.length - offset) {
      throw new IndexOutOfBoundsException(
          length + " bytes at offset " + offset + " of an array of " + bytes.length);
    }
  }
}
