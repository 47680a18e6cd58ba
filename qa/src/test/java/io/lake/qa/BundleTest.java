package io.lake.qa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The one jar that users put beside libraries of their own. */
class BundleTest {
  private static final String SERVICES = "META-INF/services/";

  private static JarFile jar;

  @BeforeAll
  static void open() throws IOException {
    jar = new JarFile(Project.BUNDLE.toFile());
  }

  @AfterAll
  static void close() throws IOException {
    jar.close();
  }

  @Test
  void staysUnder30Megabytes() throws IOException {
    assertThat(Files.size(Project.BUNDLE)).isLessThan(30_000_000);
  }

  @Test
  void onlyZstdKeepsItsOwnName() {
    assertThat(files().filter(name -> name.endsWith(".class") && !name.startsWith("io/lake/")))
        .isNotEmpty()
        .allMatch(name -> name.startsWith("com/github/luben/zstd/"));
  }

  @Test
  void holdsNoHudiFlinkHadoopOrLoggerUnderAnyName() {
    assertThat(files().filter(name -> name.startsWith("io/lake/shaded/")))
        .contains("io/lake/shaded/avro/Schema.class")
        .noneMatch(name -> name.matches("io/lake/shaded/(.*/)?(hudi|flink|slf4j)/.*"))
        .noneMatch(name -> name.contains("/hadoop/conf/") || name.contains("/hadoop/fs/"));
  }

  @Test
  void holdsZstdForTheMainstreamPlatforms() {
    assertThat(
            files()
                .filter(name -> name.contains("libzstd-jni"))
                .map(name -> name.substring(0, name.lastIndexOf('/'))))
        .containsExactlyInAnyOrder(
            "linux/amd64", "linux/aarch64", "darwin/x86_64", "darwin/aarch64", "win/amd64");
  }

  @Test
  void everyServiceNamesAClassOfTheJar() throws IOException {
    List<String> providers = new ArrayList<>();
    for (String service : files().filter(name -> name.startsWith(SERVICES)).toList()) {
      assertThat(service).matches(SERVICES + "(io\\.lake|org\\.apache\\.flink)\\..*");
      text(service)
          .lines()
          .filter(line -> !line.isBlank() && !line.startsWith("#"))
          .forEach(line -> providers.add(line.strip().replace('.', '/') + ".class"));
    }
    assertThat(providers).isNotEmpty().isSubsetOf(files().toList());
  }

  @Test
  void keepsThirdPartyNotices() throws IOException {
    assertThat(text("META-INF/NOTICE")).contains("Apache Avro", "Jackson");
    assertThat(text("META-INF/LICENSE")).contains("Apache License");
    assertThat(text("META-INF/THIRD-PARTY.txt")).contains("zstd-jni");
  }

  @Test
  @Timeout(300)
  void servesSqlAndAJobWithItsOwnAvro(@TempDir Path directory) throws Exception {
    String classPath =
        Stream.concat(
                Stream.of(Project.BUNDLE),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .map(Path::of)
                    .filter(entry -> !entry.getFileName().toString().startsWith("lake-")))
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator));
    JavaProcess job =
        new JavaProcess(
            directory,
            List.of(
                JavaProcess.VERIFY_CLASSES, "-cp", classPath, BundleJob.class.getName(), "orders"),
            true);
    try {
      assertThat(job.process().inputReader(UTF_8).lines())
          .as(() -> contentOf(job.log().toFile()))
          .containsExactlyInAnyOrder("+I[1, item 1]", "+I[2, item 2]");
    } finally {
      job.kill();
    }
  }

  private static Stream<String> files() {
    return jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName);
  }

  private static String text(String name) throws IOException {
    try (InputStream in = jar.getInputStream(jar.getEntry(name))) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
