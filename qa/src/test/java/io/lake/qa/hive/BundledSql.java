package io.lake.qa.hive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.qa.JavaProcess;
import io.lake.qa.LocalFlink;
import io.lake.qa.Project;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

/** Flink SQL in a JVM that has Lake's two jars, and no Hadoop, Hive or Thrift. */
final class BundledSql implements AutoCloseable {
  static final Path HIVE_BUNDLE = Project.ROOT.resolve("sync-hive/target/lake-hive-bundle.jar");

  private final JavaProcess jvm;

  BundledSql(Path directory) throws IOException {
    String classPath =
        Stream.concat(
                Stream.of(Project.BUNDLE, HIVE_BUNDLE),
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                    .map(Path::of)
                    .filter(
                        entry ->
                            !Files.isDirectory(entry)
                                || entry.startsWith(Project.ROOT.resolve("qa")))
                    .filter(
                        entry ->
                            !entry
                                .getFileName()
                                .toString()
                                .matches("(lake|hadoop|hive|libthrift|libfb303|avro|parquet)-.*")))
            .map(Path::toString)
            .collect(Collectors.joining(File.pathSeparator));
    jvm =
        new JavaProcess(
            directory,
            List.of(JavaProcess.VERIFY_CLASSES, "-cp", classPath, Main.class.getName()),
            true);
  }

  /** Runs statements in a session of their own, and waits for their jobs. */
  void run(String mode, String... statements) throws IOException {
    Writer input = jvm.process().outputWriter(UTF_8);
    input.write(mode + ";" + String.join(";", statements).replace('\n', ' ') + "\n");
    input.flush();
    assertThat(jvm.process().inputReader(UTF_8).readLine())
        .as(() -> contentOf(jvm.log().toFile()))
        .isEqualTo("done");
  }

  @Override
  public void close() throws IOException {
    jvm.kill();
  }

  /** The other JVM's side. */
  static final class Main {
    private Main() {}

    public static void main(String[] args) throws IOException {
      BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = input.readLine(); line != null; line = input.readLine()) {
        try {
          run(List.of(line.split(";", -1)));
          System.out.println("done");
        } catch (Exception | LinkageError e) {
          e.printStackTrace(System.err);
          System.out.println("failed");
        }
      }
    }

    private static void run(List<String> modeAndStatements) throws Exception {
      Configuration settings = Configuration.fromMap(LocalFlink.SETTINGS);
      settings.setString("execution.runtime-mode", modeAndStatements.get(0));
      settings.setString("execution.checkpointing.interval", "200 ms");
      settings.setString("parallelism.default", "1");
      settings.setString("table.local-time-zone", "UTC");
      TableEnvironment sql =
          TableEnvironment.create(
              EnvironmentSettings.newInstance().withConfiguration(settings).build());
      for (String statement : modeAndStatements.subList(1, modeAndStatements.size())) {
        sql.executeSql(statement).await();
      }
    }
  }
}
