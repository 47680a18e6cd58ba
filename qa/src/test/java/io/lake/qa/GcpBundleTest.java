package io.lake.qa;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.flink.driver.FullJob;
import io.lake.sync.testing.LoopbackBigQuery;
import io.lake.table.testing.gcs.GcsServer;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The second jar, which with the Flink bundle is all that Google Cloud needs. */
class GcpBundleTest {
  private static final Path GCP = Project.ROOT.resolve("sync/target/lake-gcp-bundle.jar");

  @TempDir Path directory;

  @Test
  void exposesNothingUnderItsOwnNameAndRepeatsNothingOfTheFlinkBundle() throws IOException {
    assertThat(files(GCP))
        .filteredOn(name -> !name.startsWith("META-INF/"))
        .isNotEmpty()
        .filteredOn(name -> !name.startsWith("io/lake/") && !name.startsWith("lake-"))
        .isEmpty();
    assertThat(files(GCP))
        .filteredOn(name -> name.startsWith("META-INF/services/"))
        .isNotEmpty()
        .allMatch(name -> name.startsWith("META-INF/services/io.lake."));
    Set<String> flinkBundle = Set.copyOf(files(Project.BUNDLE));
    assertThat(files(GCP))
        .filteredOn(name -> name.endsWith(".class") && flinkBundle.contains(name))
        .isEmpty();
  }

  @Test
  @Tag("heavy")
  @Timeout(600)
  void servesAStockFlinkFromLib() throws Exception {
    run(List.of(Project.BUNDLE.toString(), GCP.toString()), List.of());
  }

  /** The neighbours are Spark's, and so older than what the bundles hold. */
  @Test
  @Tag("heavy")
  @Timeout(600)
  void servesAJobJarBesideOtherHadoopGuavaAvroParquetAndHiveJars() throws Exception {
    List<String> neighbours =
        classPath("qa/hudi-judge").stream()
            .filter(
                jar ->
                    new File(jar)
                        .getName()
                        .matches(
                            "(hadoop-client|guava|avro|parquet|hive|jackson|protobuf|commons-logging)-.*"))
            .toList();
    assertThat(neighbours).anyMatch(jar -> jar.contains("hadoop-client-api"));
    run(neighbours, List.of(Project.BUNDLE, GCP));
  }

  private void run(List<String> inLib, List<Path> inJobJar) throws Exception {
    try (GcsServer gcs = new GcsServer();
        LoopbackBigQuery bigQuery = new LoopbackBigQuery()) {
      List<String> lib = new ArrayList<>(classPath("qa/flink-lib"));
      lib.addAll(inLib);
      lib.add(
          Path.of(JobJarLauncher.class.getProtectionDomain().getCodeSource().getLocation().toURI())
              .toString());
      Map<String, String> options = new HashMap<>(gcs.options());
      options.remove("hadoop.fs.gs.auth.type");
      options.putAll(bigQuery.jobOptions());
      options.put(
          "gcp.credentials-file", gcs.writeKeyFile(directory.resolve("key.json")).toString());
      List<String> arguments = new ArrayList<>(JavaProcess.opening("java.util", "java.lang"));
      // Keeps the connector's chatter out of the log.
      arguments.add("-Djava.util.logging.config.file=none");
      arguments.add(JavaProcess.VERIFY_CLASSES);
      arguments.addAll(
          List.of("-cp", String.join(File.pathSeparator, lib), JobJarLauncher.class.getName()));
      arguments.addAll(
          List.of(
              jobJar(inJobJar).toString(), FullJob.class.getName(), gcs.location("orders").path()));
      options.forEach((key, value) -> arguments.add(key + "=" + value));
      // The connector repeats a failed upload, with classes that nothing else loads.
      AtomicInteger uploads = new AtomicInteger();
      gcs.inject(
          request ->
              request.startsWith("PUT") && uploads.incrementAndGet() == 5
                  ? new GcsServer.Fault(503, false)
                  : null);
      JavaProcess job = new JavaProcess(directory, arguments, true);
      try {
        assertThat(job.process().inputReader(UTF_8).lines())
            .as(() -> contentOf(job.log().toFile()))
            .contains(FullJob.PASSED);
      } finally {
        job.kill();
      }
      assertThat(gcs.authorizations()).containsExactly("Bearer " + GcsServer.TOKEN);
      assertThat(bigQuery.authorizations()).containsExactly("Bearer " + GcsServer.TOKEN);
      assertThat(bigQuery.tables().get("orders_files").sql()).contains("gs://lake-test/orders/");
    }
  }

  private Path jobJar(List<Path> libraries) throws IOException {
    Path file = directory.resolve("job.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(file))) {
      jar.setLevel(0);
      for (Class<?> type : FullJob.class.getNestMembers()) {
        String name = type.getName().replace('.', '/') + ".class";
        jar.putNextEntry(new JarEntry(name));
        try (InputStream in = type.getResourceAsStream("/" + name)) {
          in.transferTo(jar);
        }
      }
      for (Path library : libraries) {
        jar.putNextEntry(new JarEntry("lib/" + library.getFileName()));
        Files.copy(library, jar);
      }
    }
    return file;
  }

  private static List<String> classPath(String module) throws IOException {
    return List.of(
        Files.readString(Project.ROOT.resolve(module + "/target/classpath.txt"))
            .strip()
            .split(File.pathSeparator));
  }

  private static List<String> files(Path file) throws IOException {
    try (JarFile jar = new JarFile(file.toFile())) {
      return jar.stream().filter(entry -> !entry.isDirectory()).map(JarEntry::getName).toList();
    }
  }
}
