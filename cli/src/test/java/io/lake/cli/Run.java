package io.lake.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.lake.cli.output.Console;
import io.lake.cli.output.Logs;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One run of the command in this process. */
record Run(int status, String out, String err) {

  static {
    Logs.silence();
  }

  static Run lake(Object... args) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    return into(out, args).withOut(out.toString(UTF_8));
  }

  static Run into(OutputStream out, Object... args) {
    return with(out, new ByteArrayOutputStream(), args);
  }

  static Run with(OutputStream out, ByteArrayOutputStream err, Object... args) {
    int status =
        Lake.run(
            new Console(out, err, false),
            Stream.of(args).map(String::valueOf).toArray(String[]::new));
    return new Run(status, "", err.toString(UTF_8));
  }

  /** The table's rows as sorted JSON lines, with single quotes for readability. */
  static List<String> rows(Path table, Object... options) {
    Object[] args =
        Stream.concat(Stream.of("read", "--table", table, "--format", "jsonl"), Stream.of(options))
            .toArray();
    return lake(args).lines().stream().map(line -> line.replace('"', '\'')).sorted().toList();
  }

  private Run withOut(String text) {
    return new Run(status, text, err);
  }

  Run succeeded() {
    assertThat(status).as(err).isZero();
    return this;
  }

  List<String> lines() {
    return succeeded().out.lines().toList();
  }

  void failedWith(String... parts) {
    assertThat(status).as(out).isNotZero();
    assertThat(err).contains(parts).doesNotContain("\tat ", "unexpected error");
  }
}
