package io.lake.qa.processes;

import static org.assertj.core.api.Assertions.assertThat;

import io.lake.qa.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/**
 * The jars that Flink's processes start from, and the class archives that make them start faster.
 * Clusters may share one, one after another.
 */
public record Installation(Path directory, String classPath) {

  /** Flink's jars and no more. */
  public static Installation plain(Path directory) throws IOException {
    return new Installation(directory, Project.flinkClassPath());
  }

  /** Flink's jars, the bundle and the jobs of these tests. */
  public static Installation withBundle(Path directory) throws IOException {
    Path bundle = directory.resolve("bundle.jar");
    Path jobs = plain(directory).jobs();
    if (!Files.exists(bundle)) {
      // Class-data sharing takes jars only.
      String classes = Project.ROOT.resolve("qa/target/test-classes").toString();
      ToolProvider jar = ToolProvider.findFirst("jar").orElseThrow();
      assertThat(jar.run(System.out, System.err, "cf", jobs.toString(), "-C", classes, "io"))
          .isZero();
      // A copy, so that a rebuild does not change the jar under a long run.
      Files.copy(Project.BUNDLE, bundle);
    }
    return new Installation(
        directory,
        String.join(
            File.pathSeparator, Project.flinkClassPath(), bundle.toString(), jobs.toString()));
  }

  /** Whether a cluster has ended in good order, and so left its archives. */
  public boolean isWarm() {
    return Files.exists(archive("taskmanager"));
  }

  Path jobs() {
    return directory.resolve("jobs.jar");
  }

  Path archive(String role) {
    return directory.resolve(role + ".jsa");
  }
}
