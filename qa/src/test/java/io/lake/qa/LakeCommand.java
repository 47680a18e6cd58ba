package io.lake.qa;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts the packaged {@code lake} command. */
public final class LakeCommand {
  private static Path archive;

  private LakeCommand() {}

  /** Starts {@code lake ingest}, in a new directory under this one. */
  public static JavaProcess ingest(Path parent, List<String> flags) throws IOException {
    return start(parent, "1g", "ingest", flags);
  }

  /** The same for any command. */
  public static JavaProcess start(Path parent, String heap, String command, List<String> flags)
      throws IOException {
    return launch(
        parent, List.of("-Xmx" + heap, "-XX:SharedArchiveFile=" + archive()), command, flags);
  }

  /** The classes of one short job, with which each later one starts in about half the time. */
  private static synchronized Path archive() throws IOException {
    if (archive == null) {
      Path directory = Files.createTempDirectory(Project.ROOT.resolve("qa/target"), "warm-up");
      Path classes = directory.resolve("lake.jsa");
      Path rows = Files.writeString(directory.resolve("rows.csv"), "id,name\n1,a\n");
      JavaProcess job =
          launch(
              directory,
              List.of("-Xmx1g", "-XX:ArchiveClassesAtExit=" + classes),
              "ingest",
              List.of("--source=" + rows, "--table=table", "--key=id"));
      Process ended = job.process().onExit().orTimeout(Await.PATIENCE.toSeconds(), SECONDS).join();
      assertThat(ended.exitValue()).as(job::output).isZero();
      classes.toFile().deleteOnExit();
      archive = classes;
    }
    return archive;
  }

  private static JavaProcess launch(
      Path parent, List<String> options, String command, List<String> flags) throws IOException {
    List<String> arguments = new ArrayList<>(JavaProcess.opening("java.lang", "java.util"));
    arguments.addAll(options);
    String jar = Project.ROOT.resolve("cli/target/lake-cli.jar").toString();
    arguments.addAll(List.of("-Xlog:cds*=off", "-jar", jar, command));
    arguments.addAll(flags);
    return new JavaProcess(Files.createTempDirectory(parent, "run"), arguments, false);
  }
}
