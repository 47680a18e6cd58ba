package io.lake.qa.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;

import io.lake.qa.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the {@code sh} blocks of docs/tutorial.md in one shell. Each must print the {@code text}
 * block that follows it, or nothing if none does. {@code LAKE_BIN} names the directory that holds
 * {@code lake}; the default is the checkout's {@code bin/}.
 */
@Tag("heavy")
class TutorialTest {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```$");

  @TempDir Path directory;

  private record Step(String commands, String output) {}

  @Test
  void theCommandsPrintWhatThePageShows() throws Exception {
    List<Step> steps = steps(Files.readString(Project.ROOT.resolve("docs/tutorial.md")));
    assertThat(steps).isNotEmpty();

    StringBuilder script = new StringBuilder("set -euo pipefail\n");
    for (int i = 0; i < steps.size(); i++) {
      script.append("exec >../output-").append(i).append('\n').append(steps.get(i).commands());
    }
    run(script.toString());

    for (int i = 0; i < steps.size(); i++) {
      Step step = steps.get(i);
      // Rows are read in no particular order, as the page says.
      assertThat(comparableLines(Files.readString(directory.resolve("output-" + i))))
          .as("the output of:%n%s", step.commands())
          .containsExactlyInAnyOrderElementsOf(comparableLines(step.output()));
    }
  }

  private static List<Step> steps(String page) {
    List<Step> steps = new ArrayList<>();
    Matcher block = BLOCK.matcher(page);
    while (block.find()) {
      if (block.group(1).equals("sh")) {
        steps.add(new Step(block.group(2), ""));
      } else {
        assertThat(block.group(1)).as("the language of:%n%s", block.group()).isEqualTo("text");
        Step last = steps.remove(steps.size() - 1);
        steps.add(new Step(last.commands(), last.output() + block.group(2)));
      }
    }
    return steps;
  }

  /** Hides instants, and the sizes of files, which hold instants in compressed form. */
  private static List<String> comparableLines(String output) {
    return output
        .replaceAll("\\b\\d{17}\\b", "INSTANT")
        .replaceAll("[\\d,]+ bytes", "SIZE")
        .lines()
        .map(String::stripTrailing)
        .toList();
  }

  private void run(String script) throws IOException, InterruptedException {
    Path bin = Project.ROOT.resolve(System.getenv().getOrDefault("LAKE_BIN", "bin"));
    assertThat(bin.resolve("lake")).isExecutable();
    Path file = Files.writeString(directory.resolve("tutorial.sh"), script);
    File log = directory.resolve("log.txt").toFile();
    ProcessBuilder builder =
        new ProcessBuilder("bash", file.toString())
            .directory(Files.createDirectory(directory.resolve("work")).toFile())
            .redirectError(log);
    builder.environment().put("PATH", bin + File.pathSeparator + System.getenv("PATH"));
    // Maven has just built the command. Without this stamp, bin/lake would build it again, and
    // replace jars that tests in other JVMs are using.
    Path stamp = Files.writeString(Project.ROOT.resolve("cli/target/launcher.built"), "built\n");
    Process shell = builder.start();
    try {
      shell.getOutputStream().close();
      boolean ended = shell.waitFor(10, TimeUnit.MINUTES);
      assertThat(ended).as("ended in time:%n%s", contentOf(log, UTF_8)).isTrue();
      assertThat(shell.exitValue()).as("exit status:%n%s", contentOf(log, UTF_8)).isZero();
    } finally {
      shell.descendants().forEach(ProcessHandle::destroyForcibly);
      shell.destroyForcibly();
      Files.deleteIfExists(stamp);
    }
  }
}
