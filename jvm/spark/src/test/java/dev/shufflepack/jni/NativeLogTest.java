package dev.shufflepack.jni;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringWriter;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Appender;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.layout.PatternLayout;
import org.junit.jupiter.api.Test;

class NativeLogTest {
  @Test
  void aLineFromRustIsLoggedOnItsThreadIfTheLevelOfTheMomentAllows() {
    assertThat(logOfAnUnreadableLayout(Level.ERROR)).isEmpty();
    assertThat(logOfAnUnreadableLayout(Level.WARN))
        .startsWith("WARN " + Thread.currentThread().getName() + " NativeLog shufflepack_format")
        .contains("plain bytes")
        .hasLineCount(1);
  }

  /** Sets the root's level, as SparkContext.setLogLevel does. Planning needs no GPU. */
  private static String logOfAnUnreadableLayout(Level level) {
    NativeLibrary.load("");
    StringWriter log = new StringWriter();
    PatternLayout layout = PatternLayout.newBuilder().withPattern("%p %t %c{1} %m%n").build();
    Appender appender = WriterAppender.createAppender(layout, null, log, "test", false, true);
    appender.start();
    Logger root = (Logger) LogManager.getRootLogger();
    Level before = root.getLevel();
    root.addAppender(appender);
    Configurator.setRootLevel(level);
    try {
      long[] slice = {0x1000, 64};
      DeviceBatch.toCompress(slice, new byte[3], new int[] {3}, TableFormat.SHUFFLEPACK, 65536)
          .close();
    } finally {
      root.removeAppender(appender);
      Configurator.setRootLevel(before);
    }
    return log.toString();
  }
}
