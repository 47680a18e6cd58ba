package io.lake.qa;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Where the build leaves what these tests examine. */
public final class Project {
  public static final Path ROOT = Path.of(System.getProperty("lake.root"));
  public static final Path BUNDLE = ROOT.resolve("flink-connector/target/lake-flink-bundle.jar");

  private Project() {}

  /** What a stock Flink has in lib/. */
  public static String flinkClassPath() throws IOException {
    return Files.readString(ROOT.resolve("qa/flink-lib/target/classpath.txt")).strip();
  }
}
